// Package standin plays both ends of a model API, strictly: a [Seat] refuses
// what its vendor would refuse and answers from a [Script], and a [Client]
// reports whatever in a reply would break the vendor's SDK or a coding agent.
//
//	seat, _ := standin.Start(standin.Chat, standin.Say(standin.Text("hello")))
//	defer seat.Close()
//	client := standin.Client{Dialect: standin.Chat, URL: seat.URL}
//	reply, _ := client.Send(ctx, standin.Prompt("some-model", "hi"))
//
// It shares no code with proxyd's dialects, so that it can judge them. Its
// rules follow the vendors' documentation and SDKs, not their live services.
package standin

// Dialect is a wire format.
type Dialect string

// The dialects, named as in proxyd's config.
const (
	Messages  Dialect = "messages"
	Chat      Dialect = "chat"
	Responses Dialect = "responses"
	Gemini    Dialect = "gemini"
)

// Dialects lists every dialect.
func Dialects() []Dialect { return []Dialect{Messages, Chat, Responses, Gemini} }

// codec is one dialect, from the seat's side and then from the client's.
type codec interface {
	// route tells what a POST to path asks for, or "" if the vendor has no such route.
	route(path string) Op
	// judge fills in r.Conversation and returns the first rule that r breaks.
	judge(r *Request, issued func(signature string) bool) error
	whole(a Answer, r *Request) any
	stream(a Answer, r *Request) events
	errorBody(f refusal) any
	errorEvent(f refusal) []byte

	encode(c Conversation) (path string, body any)
	readWhole(body []byte, r *Reply)
	readStream(frames []frame, r *Reply)
}

func (d Dialect) codec() codec {
	switch d {
	case Messages:
		return messagesCodec{}
	case Chat:
		return chatCodec{}
	case Responses:
		return responsesCodec{}
	case Gemini:
		return geminiCodec{}
	}
	panic("standin: unknown dialect " + string(d))
}
