package chat

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

const (
	noIndex  = -1
	maxCalls = 4096
)

// callPiece is what one chunk says of one call. Any of it may be missing.
type callPiece struct {
	index          int64
	form           llm.ToolKind
	id, name, args rawjson.Str
	item           rawjson.Value
}

// call is a call so far. It reaches the Sequencer once it has a name, and until then keeps its arguments.
type call struct {
	index           int64
	form            llm.ToolKind
	id, name, early rawjson.Str
	braces          braces
}

func (r *reader) readToolCall(item rawjson.Value) error {
	function := item.Get("function")
	piece := callPiece{item: item, index: noIndex, id: item.Get("id").Str(), name: function.Get("name").Str(), args: arguments(function.Get("arguments"))}
	if index := item.Get("index"); index.Kind() == rawjson.Number {
		piece.index = index.Int()
	}
	if custom, kind := item.Get("custom"), item.Get("type").Str(); !isHollow(custom) {
		piece.form, piece.name, piece.args = llm.Custom, custom.Get("name").Str(), custom.Get("input").Str()
	} else if !function.IsSet() && len(kind) > 0 && !kind.Is("function") && !kind.Is("custom") {
		r.markOpaque()
		return nil
	}
	return r.addToCall(piece)
}

// arguments returns a piece of the JSON text of a call's arguments, which some servers send unquoted.
func arguments(v rawjson.Value) rawjson.Str {
	if v.Kind() == rawjson.String || isEmpty(v) {
		return v.Str()
	}
	return rawjson.AppendEscaped(nil, v.Raw())
}

func (r *reader) addToCall(p callPiece) error {
	if len(p.id)+len(p.name)+len(p.args) == 0 {
		return nil
	}
	key := r.findCall(p)
	if key < 0 {
		key = r.rejoin(p)
	}
	if key < 0 {
		if key = len(r.calls); key == maxCalls {
			return llm.BadReply("too many tool calls")
		}
		r.calls = append(r.calls, call{index: p.index})
	}
	c := &r.calls[key]
	if len(c.id) == 0 && r.out.Keep(len(p.id)) {
		c.id = slices.Clone(p.id)
	}
	switch {
	case len(c.name) == 0 && len(p.name) == 0 && r.stopped:
		return llm.BadReply("a tool call has no name")
	case len(c.name) == 0 && len(p.name) == 0:
		c.early, r.out.Undecided = append(c.early, p.args...), true
		r.out.Keep(len(p.args))
	case len(c.name) == 0:
		r.openCall(key, p)
	case len(p.name) > 0 && !bytes.Equal(p.name, c.name):
		return llm.BadReply("a tool call changed its name")
	case r.out.IsOpen(key) || !p.args.IsBlank():
		r.out.Delta(key, p.args)
	}
	return nil
}

// findCall returns the key of the call that the piece continues, or -1 if it starts one.
func (r *reader) findCall(p callPiece) int {
	if r.whole {
		return -1
	}
	for key := len(r.calls) - 1; key >= 0; key-- {
		c := &r.calls[key]
		switch {
		case !p.mayBelongTo(c):
		case len(p.id) > 0 && len(c.id) > 0:
			if bytes.Equal(p.id, c.id) {
				return key
			}
		case r.startsAnother(key, p):
			return -1
		default:
			return key
		}
	}
	return -1
}

// rejoin returns the key of the open call that a nameless piece continues though its id is new, or -1.
// Some servers make up an id for every piece.
func (r *reader) rejoin(p callPiece) int {
	if len(p.name) > 0 {
		return -1
	}
	for key := len(r.calls) - 1; key >= 0; key-- {
		if !p.mayBelongTo(&r.calls[key]) {
			continue
		}
		// New arguments after a call's own are those of another, whose name is late. A spare {} is not a call's own.
		if !r.out.IsOpen(key) || p.opensObject() && r.hasWholeArguments(key) && !r.out.TextOf(key).Is("{}") {
			break
		}
		r.out.Rejoin(key)
		return key
	}
	return -1
}

func (p *callPiece) mayBelongTo(c *call) bool {
	return p.index == noIndex || c.index == noIndex || p.index == c.index
}

func (p *callPiece) opensObject() bool {
	_, opens := p.args.TrimLeft().CutPrefix("{")
	return opens
}

// startsAnother tells two calls apart where neither index nor id does.
func (r *reader) startsAnother(key int, p callPiece) bool {
	c := &r.calls[key]
	if len(p.name) == 0 || len(c.name) == 0 {
		return false
	}
	return (p.opensObject() || !bytes.Equal(p.name, c.name)) && r.hasWholeArguments(key)
}

func (r *reader) openCall(key int, p callPiece) {
	r.closeProse()
	// Calls may interleave, so only whole arguments show that the one before is over and this one can flow.
	if key > 0 && r.hasWholeArguments(key-1) {
		r.out.Close(key-1, nil)
	}
	c := &r.calls[key]
	r.out.OpenCall(key, p.form, llm.CallHead{ID: c.id, Name: p.name, Native: llm.OtherMembers(p.item, "index", "id", "type", "function", "custom")})
	r.out.Forget(len(c.early))
	r.out.Delta(key, c.early)
	r.out.Delta(key, p.args)
	c.form, c.name, c.early = p.form, slices.Clone(p.name), nil
	r.out.Keep(len(p.name))
	r.answered, r.out.Undecided = true, r.out.Undecided && r.hasNamelessCall()
}

func (r *reader) hasWholeArguments(key int) bool {
	c := &r.calls[key]
	return c.form == llm.Function && r.out.IsOpen(key) && c.braces.isWhole(r.out.TextOf(key))
}

func (r *reader) hasNamelessCall() bool {
	return slices.ContainsFunc(r.calls, func(c call) bool { return len(c.name) == 0 })
}
