package llm

import "proxyd/internal/rawjson"

// EventKind is a step in a reply. A reply is blocks, each Open, Deltas and Close with only one open
// at a time, and then End.
type EventKind uint8

// The steps.
const (
	Open EventKind = iota
	Delta
	Close
	End
)

// Event is one step of a reply. Its slices are valid only until the next frame is read.
//
// A call that was cut short by the output limit gets no Close, and End follows with StopLength.
type Event struct {
	Kind  EventKind
	Block PartKind // Text, Reasoning or Call; Opaque for content that only passes untranslated
	Form  ToolKind // of a Call: Function, unless the client declared the tool as Custom or Search

	// Aside is set on a block of proxyd's own words, such as a banner, which is no part of the answer.
	Aside bool
	// Kept tells a writer that the seat's own bytes say this, so that it has only to keep track.
	Kept bool
	// Key is the Reader's key for the block, and Serial counts the events read, from one. Both stay as they are in an
	// event that is edited, and are zero in one that is inserted.
	Key, Serial int

	// Text is a Delta's piece of the text, or of a call's arguments. The Close of a call or of
	// reasoning has all of it. Arguments are the JSON text of an object, or a Custom call's free text.
	Text rawjson.Str
	// Call is set on every event of a call.
	Call *CallHead

	// Proof is set by a Reader on the Close of signed reasoning: a JSON object of its own design, with
	// all that its seat needs to take the reasoning back. Writers get it sealed, as Signature.
	Proof     []byte
	Signature rawjson.Str

	// Ending is set on End.
	Ending *Ending
}

// CallHead identifies a call. Writers get an ID, unless a seat of their own dialect gave none.
type CallHead struct {
	ID, Name, Namespace rawjson.Str
	// Sole is set for a client with Request.SoleCall.
	Sole bool
	// Rejoined is set, by the call's Close, if a nameless piece with another id was taken to continue it.
	Rejoined bool
	// Native holds the members that only the seat's dialect knows, such as a signature, for its writer to put back.
	Native []byte
}

// Stop is why a reply ended.
type Stop uint8

// The reasons. NotStopped is the zero value.
const (
	NotStopped   Stop = iota
	StopEnd           // the model finished
	StopCalls         // it finished, and wants its calls run
	StopLength        // the output limit or the context window cut it short
	StopSequence      // it met a stop sequence
	StopRefusal       // it refused, or a filter stopped it
	StopPaused        // the vendor paused a long turn, which the client may resume
)

// Interrupts reports whether the reason excuses an unfinished call.
func (s Stop) Interrupts() bool { return s == StopLength || s == StopRefusal }

// Ending is how a reply ended.
type Ending struct {
	Stop     Stop
	Sequence rawjson.Str // the stop sequence met, if known
	Usage    Usage
	// Unknown is set if the seat gave no stop reason, or one that is not known. Stop is then what the content suggests.
	Unknown bool
	// Repeated is set if the seat stopped its model for repeating itself. Stop is then StopLength.
	Repeated bool
	// Answers counts the finished answers of a reply that has no last event to say that there are no more. Otherwise it is zero.
	Answers int64
}

// Reply is a whole answer: its blocks as the Close events that would end them, each with all its Text.
// A call that was cut short is not among them.
type Reply struct {
	Blocks []Event
	Ending

	open rawjson.Str
}

// Add takes the reply's next event, and copies what it keeps.
func (r *Reply) Add(e *Event) {
	switch e.Kind {
	case Open:
		r.open = nil
	case Delta:
		r.open = append(r.open, e.Text...)
	case Close:
		block := *e
		block.Text = r.open
		r.Blocks = append(r.Blocks, block)
	case End:
		r.Ending = *e.Ending
	}
}
