package llm

import "proxyd/internal/rawjson"

// Operation is what a request asks of a seat.
type Operation uint8

// The operations. Only Generate is ever translated.
const (
	Generate    Operation = iota // an answer
	Count                        // the number of tokens in a prompt
	Embed                        // vectors
	PassThrough                  // whatever a further route of the client's dialect does
)

// HasOutput reports whether the seat writes tokens, which need room in its window and cost money.
func (o Operation) HasOutput() bool { return o == Generate || o == PassThrough }

// Codec is all it takes to serve an operation untranslated. A Dialect is the codec of Generate:
// ClientSide and SeatSide describe the methods.
type Codec interface {
	ParseRequest(r *Request) error
	Patch(edit *rawjson.Splice, r *Request, t *Fit)
	NewReader(out *Sequencer, q *Quirks) Reader
}
