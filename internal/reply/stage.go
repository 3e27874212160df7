// Package reply carries a seat's reply to the client: a reader makes events of it, stages check and
// edit those, and a writer sends what comes out. Every reply goes this way, streamed or whole,
// translated or not. Nothing here knows a dialect.
package reply

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/secret"
	"proxyd/internal/translate"
)

// Input is all that a reply needs to know of its request. After Open it holds none of the request's body.
type Input struct {
	translate.Terms
	Judging
	Codec    llm.Codec // the seat's
	Quirks   *llm.Quirks
	Stream   bool          // the client asked for a stream
	MaxBytes int64         // of an unstreamed reply
	Secrets  secret.Hidden // those that the seat got as placeholders
	Banner   string        // opens the answer
}

// flows reports whether the client gets the answer as it comes.
func (in *Input) flows() bool { return in.Stream && !in.CommitAtEnd }

// textWaits reports whether the answer's text is held back, whatever it says. It may be asked only during Open.
func (in *Input) textWaits() bool {
	return !in.flows() || in.ForcesCall || in.Mend == config.MendFull && in.Request.Format.Kind != llm.FormatText
}

// Notes is what stages report for the request's record.
type Notes struct {
	// Dropped names what the client's form of reply could not hold.
	Dropped llm.Notes
	// Mended names the mends that were made, and Doubts what was wrong with an answer that was passed on.
	Mended, Doubts llm.Notes
}

// stagesFor lists the stages that apply to a reply, in the order in which its events meet them. Up to restore,
// calls have the names that the seat knows. A stage that mends goes ahead of the check that would fail it.
func stagesFor(in *Input, translated bool) []Stage {
	stages := make([]Stage, 0, 16)
	judged := in.Request != nil
	if judged && in.Bridge {
		stages = append(stages, &noNotice{in: in})
	}
	if in.mends() {
		stages = append(stages, &noLoop{}, &thinkTags{in: in, waits: in.textWaits()})
		if in.readsMarkup() {
			stages = append(stages, newTextCalls(in))
		}
		stages = append(stages, &mendCalls{in: in})
		if in.Request.Format.Kind != llm.FormatText {
			stages = append(stages, newStructuredOutput(in))
		}
	}
	stages = append(stages, wholeArguments{}, offeredTools{in})
	if in.Answers > 1 {
		stages = append(stages, allAnswers{in.Answers})
	}
	stages = append(stages, &restore{terms: &in.Terms, translated: translated})
	if len(in.Secrets) > 0 {
		stages = append(stages, &secretsBack{hidden: in.Secrets})
	}
	if in.ForcesCall {
		stages = append(stages, &forcedTool{vendorCall: in.HasVendorTool})
	}
	if judged {
		stages = append(stages, &notEmpty{in: in}, doubts{in})
	}
	if in.Searches {
		stages = append(stages, &sources{})
	}
	if in.Banner != "" {
		stages = append(stages, &banner{text: in.Banner})
	}
	return append(stages, &ending{})
}

// Stage is one step between a reply's reader and its writer.
//
// Push gets each event in turn, and End last. It passes an event by sending it on, edits it by changing
// it first, drops it by not sending it, and inserts by sending events of its own. To hold an event it
// puts it in a Held, since the event is valid only during the call. An error fails the reply.
//
// What a stage sends must be well formed, as llm.Event describes, and it must not write over the bytes
// of any event. It need not say what it has changed: the seat's own bytes pass wherever its events come
// out as they went in.
type Stage interface {
	Push(e *llm.Event, out *Out) error
}

// Out is the rest of the pipeline, as one stage sees it.
type Out struct {
	*Notes
	reply *Reply
	stage Stage
	next  *Out
}

// Send gives an event to the next stage, which may change it.
func (o *Out) Send(e *llm.Event) error { return o.stage.Push(e, o.next) }

// SendBlock inserts a whole block, given as its Close with all of its Text. A call needs no ID.
func (o *Out) SendBlock(block llm.Event) error {
	for _, kind := range [...]llm.EventKind{llm.Open, llm.Delta, llm.Close} {
		e := block
		if e.Kind = kind; kind == llm.Open {
			e.Text = nil
		}
		if kind == llm.Delta && len(e.Text) == 0 {
			continue
		}
		if err := o.Send(&e); err != nil {
			return err
		}
	}
	return nil
}
