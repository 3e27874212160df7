package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Reply is what a client made of a response.
type Reply struct {
	Status   int
	Header   http.Header
	Raw      []byte
	Streamed bool

	Model    string
	Blocks   []Block // in order, unfinished ones too; Chat has only reasoning, then text, then calls
	Stop     Stop
	Usage    Usage
	HasUsage bool

	Ended      bool     // the dialect's normal ending arrived
	Error      string   // the message of an error body or event
	ReadErr    error    // the connection broke
	Violations []string // what would break the vendor's SDK or a real client
}

// Read consumes a response's body, and leaves closing it to the caller.
func (d Dialect) Read(response *http.Response) *Reply {
	body, err := io.ReadAll(response.Body)
	r := &Reply{Status: response.StatusCode, Header: response.Header, Raw: body, ReadErr: err}
	contentType := response.Header.Get("Content-Type")
	r.Streamed = strings.HasPrefix(contentType, eventStream)
	r.expect(r.Streamed || strings.HasPrefix(contentType, "application/json"), "content type %q", contentType)
	d.parse(r)
	return r
}

// Parse reads the body of a 200 with no server involved.
func (d Dialect) Parse(body []byte, streamed bool) *Reply {
	r := &Reply{Status: http.StatusOK, Raw: body, Streamed: streamed}
	d.parse(r)
	return r
}

func (d Dialect) parse(r *Reply) {
	switch {
	case r.Status != http.StatusOK:
		r.expect(r.readError(d, r.Raw), "status %d without the dialect's error body", r.Status)
		return
	case r.Streamed:
		frames, rest := splitFrames(r.Raw)
		d.codec().readStream(frames, r)
		r.expect(rest == "" || d == Gemini && r.readError(d, []byte(rest)), "the stream stops inside an event")
	case !r.readError(d, r.Raw):
		d.codec().readWhole(r.Raw, r)
	}
	r.expect(r.Ended || r.Error != "", "neither an ending nor an error")
	r.expect(!r.Ended || r.Error == "", "both an ending and an error")
	if r.Ended {
		r.checkFinished(d)
	}
}

func (r *Reply) checkFinished(d Dialect) {
	calls := r.Calls()
	for _, call := range calls {
		r.expect(call.Name != "", "a call has no name")
		r.expect(call.ID != "" || d == Gemini, "call of %s has no id", call.Name)
		r.expect(call.Custom || r.Stop == StopLength || isObject([]byte(call.Args)),
			"arguments of %s are no JSON object: %s", call.Name, call.Args)
	}
	r.expect(!repeats(ids(calls)), "two calls share an id")
	r.expect(r.Stop != "", "no stop reason")
	r.expect(r.Stop != StopEnd || len(calls) == 0, "calls with a plain stop reason: an agent would quit")
	r.expect(r.Stop != StopCalls || len(calls) > 0, "stopped for calls, but made none")
	r.expect(r.HasUsage, "no usage")
}

// readError reports whether data is an error, and notes its message if so.
func (r *Reply) readError(d Dialect, data []byte) bool {
	var body struct {
		Type  string `json:"type"`
		Error *struct {
			Type    string          `json:"type"`
			Message string          `json:"message"`
			Status  string          `json:"status"`
			Code    json.RawMessage `json:"code"`
		} `json:"error"`
	}
	if json.Unmarshal(data, &body) != nil || body.Error == nil {
		return false
	}
	e := body.Error
	r.fail(e.Message)
	switch d {
	case Messages:
		r.expect(body.Type == "error" && e.Type != "", "the error lacks a type")
	case Gemini:
		r.expect(json.Unmarshal(e.Code, new(int)) == nil && e.Status != "", "the error lacks a numeric code or a status")
	case Chat, Responses:
	}
	return true
}

func (r *Reply) fail(message string) {
	r.expect(message != "", "an error with no message")
	r.Error = cmp.Or(message, "(no message)")
}

// expect notes a violation unless ok, which it returns.
func (r *Reply) expect(ok bool, format string, args ...any) bool {
	if !ok {
		r.Violations = append(r.Violations, fmt.Sprintf(format, args...))
	}
	return ok
}

func (r *Reply) decode(data []byte, into any) bool {
	err := json.Unmarshal(data, into)
	return r.expect(err == nil, "unreadable JSON (%v): %.200s", err, data)
}

// Text returns all the text, joined as a reader sees it.
func (r *Reply) Text() string { return joinText(ofKind(r.Blocks, KindText), "") }

// Reasoning returns all the reasoning text.
func (r *Reply) Reasoning() string { return joinText(ofKind(r.Blocks, KindReasoning), "") }

// Calls returns the tool calls.
func (r *Reply) Calls() []Block { return ofKind(r.Blocks, KindCall) }

// Results returns a result with this text for each call, to pass to [Conversation.Then].
func (r *Reply) Results(text string) []Block {
	return convert(r.Calls(), func(call Block) Block {
		return Block{Kind: KindResult, ID: call.ID, Name: call.Name, Custom: call.Custom, Text: text}
	})
}

// Err is nil only for a 200 that ended normally and broke no rule.
func (r *Reply) Err() error {
	return cmp.Or(
		rule(r.Status != http.StatusOK || r.Error != "", "status %d: %s", r.Status, cmp.Or(r.Error, string(r.Raw))),
		r.ReadErr,
		rule(len(r.Violations) > 0, "protocol violations: %s", strings.Join(r.Violations, "; ")),
	)
}
