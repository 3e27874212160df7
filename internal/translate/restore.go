package translate

import (
	"slices"
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Restorer checks one reply's calls against the request and, if the request was rewritten, gives
// the reply back the client's own names. It holds none of the request's body.
type Restorer struct {
	declared []fingerprint
	answers  int64 // Request.Answers
	soleCall bool  // Request.SoleCall

	rewritten  bool // the seat saw only plain functions
	translated bool
	issuer     llm.Issuer
	nonce      string
	renamed    map[string]original
	usedIDs    map[fingerprint]bool

	call    *llm.CallHead // the open call, as the client is to see it
	form    llm.ToolKind
	calls   int
	events  []llm.Event
	content bool

	// Omitted is set once a block has been left out because the client's form of reply cannot hold it.
	Omitted bool
}

func (j *Job) newRestorer(seen *llm.Request) *Restorer {
	return &Restorer{declared: declaredNames(seen), answers: j.Request.Answers, soleCall: j.Request.SoleCall, issuer: j.Issuer, nonce: j.Nonce}
}

// Translated reports whether the reply is written anew for the client, rather than passed on.
func (r *Restorer) Translated() bool { return r.translated }

// Translate has the reply written anew although the request was forwarded, as when a seat streams
// an answer that was asked for whole.
func (r *Restorer) Translate() {
	if !r.translated {
		r.translated, r.usedIDs = true, map[fingerprint]bool{}
	}
}

// Restore returns the events for the client. They are valid until the next call.
func (r *Restorer) Restore(events []llm.Event) ([]llm.Event, error) {
	for i := range events {
		if e := &events[i]; e.Kind != llm.Delta {
			if err := r.check(e); err != nil {
				return nil, err
			}
		}
	}
	if !r.translated {
		return events, nil
	}
	r.events = r.events[:0]
	for i := range events {
		if err := r.restore(&events[i]); err != nil {
			return nil, err
		}
	}
	return r.events, nil
}

func (r *Restorer) check(e *llm.Event) error {
	switch {
	case e.Kind == llm.Open && e.Block == llm.Call && e.Form == llm.Function && len(r.declared) > 0:
		if _, found := slices.BinarySearch(r.declared, fingerprintOf(e.Call.Name)); !found {
			return llm.BadReply("it called a tool that was not offered, or not the one demanded")
		}
	case e.Kind == llm.End && e.Ending.Answers > 0 && e.Ending.Answers < r.answers:
		return &llm.Failure{Reason: llm.ReasonStreamError, Cause: llm.Unavailable, Detail: "it closed before all the answers that were asked for"}
	}
	return nil
}

func (r *Restorer) restore(e *llm.Event) error {
	switch {
	case e.Kind == llm.End:
		if r.Omitted && !r.content {
			return llm.Fumble("its whole answer is of a kind that the client's dialect cannot hold")
		}
	case e.Block == llm.Opaque:
		r.Omitted = true
		return nil
	case e.Block == llm.Call:
		r.content = true
		return r.restoreCall(e)
	case e.Block == llm.Reasoning && e.Kind == llm.Close:
		e.Signature, e.Proof = llm.Seal(r.issuer, e.Proof), nil
	case e.Block == llm.Text:
		r.content = true
	}
	r.events = append(r.events, *e)
	return nil
}

func (r *Restorer) restoreCall(e *llm.Event) error {
	if e.Form >= llm.Typed || e.Form != llm.Function && r.rewritten {
		return llm.BadReply("it called a kind of tool that was not offered")
	}
	if e.Kind == llm.Open {
		r.calls++
		r.call, r.form = &llm.CallHead{ID: r.freshID(e.Call.ID), Name: e.Call.Name, Namespace: e.Call.Namespace, Sole: r.soleCall}, e.Form
		if tool, ok := r.renamed[e.Call.Name.String()]; ok {
			r.call.Name, r.call.Namespace, r.form = tool.name, tool.namespace, tool.form
		} else if r.rewritten {
			r.call.Namespace = nil
		}
	}
	if r.soleCall && r.calls > 1 {
		r.Omitted = true // the history will show that it was not made, and the model can make it next
		return nil
	}
	wrapped := r.form == llm.Custom && e.Form == llm.Function
	e.Call, e.Form = r.call, r.form
	if wrapped && e.Kind == llm.Delta {
		return nil // the text is inside the arguments, which can be read only when whole
	}
	if wrapped && e.Kind == llm.Close {
		text, ok := unwrap(e.Text)
		if !ok {
			return llm.Fumble("a call of a free-text tool holds no text")
		}
		e.Text = text
		r.events = append(r.events, llm.Event{Kind: llm.Delta, Block: llm.Call, Form: llm.Custom, Call: r.call, Text: text})
	}
	r.events = append(r.events, *e)
	return nil
}

// freshID keeps the seat's id unless it is missing or repeats one, since clients lose the result of a repeated id.
func (r *Restorer) freshID(id rawjson.Str) rawjson.Str {
	if len(id) == 0 || r.usedIDs[fingerprintOf(id)] {
		const longest = 40
		id = hashed([]byte("call"), r.nonce+"\x00"+strconv.Itoa(len(r.usedIDs)), longest)
	}
	r.usedIDs[fingerprintOf(id)] = true
	return id
}

// unwrap takes a Custom call's text out of its arguments. Models often give the one field a name of their own.
func unwrap(args rawjson.Str) (rawjson.Str, bool) {
	var doc rawjson.Doc
	root, _ := doc.Parse(args.Bytes()) // the Sequencer has checked it
	alone := root.Len() == 1
	for key, value := range root.Members() {
		if value.Kind() == rawjson.String && (alone || key.Is(customField)) {
			return value.Str(), true
		}
	}
	return nil, false
}
