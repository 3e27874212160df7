package llm

import (
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Dialect is one wire format, in both directions. Implementations hold no state.
type Dialect interface {
	// Name is the dialect's name in the config.
	Name() string
	ClientSide
	SeatSide
}

// ClientSide is what it takes to serve a client of a dialect.
type ClientSide interface {
	// ParseRequest fills r from r.Root. Where the URL names the model and the streaming, they are
	// already set. Only what cannot be routed is an error: unknown fields go in Extras and unknown
	// blocks become Opaque parts, since a seat of the same dialect may know them.
	ParseRequest(r *Request) error
	// NewStreamWriter starts a streamed reply, which it appends to w.
	NewStreamWriter(w *rawjson.Writer, head Head) StreamWriter
	// WriteReply writes a translated, unstreamed reply.
	WriteReply(w *rawjson.Writer, head Head, reply *Reply)
	// EditReply makes an unstreamed reply from a seat of this same dialect say what the blocks do.
	EditReply(splice *rawjson.Splice, reply rawjson.Value, head Head, blocks []Event, edits *Edits)
	// WriteError writes the body of an error.
	WriteError(w *rawjson.Writer, e *Error)
}

// SeatSide is what it takes to use a seat of a dialect.
type SeatSide interface {
	// Naming says which call ids and tool names the dialect's vendor accepts.
	Naming() Naming
	// Patch edits a request of this same dialect for the target: the model, the output limit, the
	// request for usage, the quirks, and reasoning that the target did not issue (Fit.Disowns).
	// Banners, call ids, trimming and the removal of emptied messages are done by the caller.
	Patch(edit *rawjson.Splice, r *Request, t *Fit)
	// WriteRequest writes a translated request, which is in the plain form that Request describes.
	// The same request always gives the same bytes, so that prompt caches hit.
	WriteRequest(w *rawjson.Writer, r *Request, t *Fit)
	// NewReader starts reading one reply into out.
	NewReader(out *Sequencer, q *Quirks) Reader
}

// TokenCounter is a Dialect with a route that counts a request's tokens.
type TokenCounter interface {
	// ParseCount is ParseRequest for that route.
	ParseCount(r *Request) error
	// WriteCount writes the answer.
	WriteCount(w *rawjson.Writer, tokens int64)
}

// Reader turns a seat's reply into calls on a Sequencer. Its errors are *Failure.
// It also watches replies that pass untranslated, so what it does not know is no error.
type Reader interface {
	// Frame reads one event of a stream. It is not called for frames without data.
	Frame(f sse.Frame) error
	// Body reads a whole unstreamed reply, and ends the Sequencer or fails.
	Body(root rawjson.Value) error
	// EOF is called when a stream closes cleanly before the Sequencer has ended. In a dialect whose
	// streams need no closing event it ends the Sequencer, if the seat has given its stop reason.
	EOF() error
}

// StreamWriter writes one streamed reply. KeepAlive or Fail may come at any point. It must not keep
// a frame, or an event's Text.
type StreamWriter interface {
	// Write translates an event. The first opens the stream, and End closes it.
	Write(e *Event)
	// Follow comes first if the seat is of this same dialect. Its frames then open and close the stream,
	// and Write writes only the blocks that are not Kept. The edits are kept up to date.
	Follow(edits *Edits)
	// Pass forwards a seat's frame, unchanged but for what the edits displace. Its key is Sequencer.About,
	// and never one that is gone.
	Pass(f sse.Frame, key int)
	// PassBurst forwards the burst of the frame just passed, unless frames need edits: then it returns false, and they go to Pass.
	PassBurst(b Burst) bool
	// PassEnd follows the last Pass of a whole answer, and adds the closing frame if the seat left it out.
	PassEnd()
	// KeepAlive writes something that the dialect's clients count as life. It may come first of all.
	KeepAlive()
	// Fail ends the stream with an error that clients cannot take for a normal ending.
	// It closes no open block, since clients run a call that looks finished.
	Fail(e *Error)
}

// Head is what a reply's writer knows of the request. It holds none of the request's body.
type Head struct {
	ID         string // unique, of letters, digits, _ and -; message and item ids derive from it
	Model      string
	Created    int64 // Unix seconds
	WantsUsage bool  // Request.WantsUsage
}

// Naming is a vendor's rules for the names that proxyd may have to rewrite.
// Letters, digits, _ and - are legal everywhere.
type Naming struct {
	MaxToolName int
	NameExtras  string // further characters legal in a tool name
	LetterFirst bool   // a tool name starts with a letter or _
	MaxCallID   int
	PlainIDs    bool // a call id holds only the characters that are legal everywhere
	NineCharIDs bool // a call id is exactly nine letters and digits, as Mistral wants
}
