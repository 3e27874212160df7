package responses

import (
	"cmp"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Bounds on what a seat can make the index hold.
const (
	maxItems    = 1 << 16
	maxIDLength = 512
	entrySize   = 64 // about what an item or an id costs to keep
)

// item is what a reader remembers of one output item.
type item struct {
	key  int // in the Sequencer
	kind llm.PartKind
	form llm.ToolKind
	part int64 // the part of its reasoning that the last delta was for

	announced bool // it had an event before it was finished
	streamed  bool // its text came as deltas
	done      bool
	listed    bool // the final response names it
}

// itemIndex finds the item that an event is about. Servers differ in what they give: some no
// output_index, some no ids, and some a new id every time.
type itemIndex struct {
	out     *llm.Sequencer // counts what is kept
	all     []*item
	byIndex map[int64]*item
	byID    map[string]*item // item ids and call ids
}

// outputKind is the kind of block that an output item makes.
func outputKind(v rawjson.Value) (llm.PartKind, llm.ToolKind) {
	if kind, form := classify(v, v.Get("type")); kind == llm.Text || kind == llm.Reasoning || kind == llm.Call {
		return kind, form
	}
	return llm.Opaque, 0
}

// create makes an item that no later event will refer to.
func (x *itemIndex) create(v rawjson.Value) *item {
	it := &item{key: len(x.all)}
	it.kind, it.form = outputKind(v)
	x.all = append(x.all, it)
	x.out.Keep(2 * entrySize)
	return it
}

// add makes the item that an event introduces. It takes over any index or id that an earlier one had.
func (x *itemIndex) add(event, v rawjson.Value) *item {
	if x.byID == nil {
		x.byIndex, x.byID = map[int64]*item{}, map[string]*item{}
	}
	it := x.create(v)
	it.announced = true
	if index := event.Get("output_index"); index.IsSet() {
		x.byIndex[index.Int()] = it
	}
	for _, id := range []rawjson.Value{event.Get("item_id"), v.Get("id"), v.Get("call_id")} {
		if n := len(id.Str()); n > 0 && n <= maxIDLength && x.out.Keep(entrySize+n) {
			x.byID[id.Text()] = it
		}
	}
	return it
}

func (x *itemIndex) last() *item {
	if len(x.all) == 0 {
		return nil
	}
	return x.all[len(x.all)-1]
}

// ofEvent returns the unfinished item of the kind that a delta belongs to, if there is one.
func (x *itemIndex) ofEvent(event rawjson.Value, kind llm.PartKind) *item {
	if it := x.byIndex[event.Get("output_index").Int()]; it.awaits(kind) && event.Get("output_index").IsSet() {
		return it
	}
	if it := x.byID[string(event.Get("item_id").Word())]; it.awaits(kind) {
		return it
	}
	if it := x.last(); it.awaits(kind) && !event.Get("output_index").IsSet() {
		return it
	}
	return nil
}

// keyOf returns the key of the item that any event names, or llm.NoKey.
func (x *itemIndex) keyOf(event rawjson.Value) int {
	index, id := event.Get("output_index"), event.Get("item_id")
	if it := x.byIndex[index.Int()]; it != nil && index.IsSet() {
		return it.key
	}
	if it := cmp.Or(x.byID[string(id.Word())], x.last()); it != nil && id.IsSet() {
		return it.key
	}
	return llm.NoKey
}

// ofDone returns the item that an output_item.done event finishes, which may be new.
func (x *itemIndex) ofDone(event rawjson.Value) *item {
	v, index := event.Get("item"), event.Get("output_index")
	kind, _ := outputKind(v)
	named, placed := x.named(v), x.last()
	if index.IsSet() {
		placed = x.byIndex[index.Int()]
	}
	switch {
	case index.IsSet() && placed.awaits(kind):
		return placed
	case named.awaits(kind), named != nil && named == placed: // the second is a repeated event
		return named
	case placed.awaits(kind):
		return placed
	}
	it := x.add(event, v)
	it.announced = false
	return it
}

// named returns the item of the same kind that has v's call id or, if v has none, its id.
func (x *itemIndex) named(v rawjson.Value) *item {
	kind, _ := outputKind(v)
	if it := x.byID[string(callID(v).Bytes())]; it != nil && it.kind == kind {
		return it
	}
	return nil
}

// ofOutput returns the item for each entry of the final response's output. Entries whose ids are
// unknown stand, in order, for the streamed items of their kind that are left; only the rest are new.
func (x *itemIndex) ofOutput(output rawjson.Value) []*item {
	items := make([]*item, 0, output.Len())
	for v := range output.Items() {
		it := x.named(v)
		if it != nil && it.listed {
			it = nil
		} else if it != nil {
			it.listed = true
		}
		items = append(items, it)
	}
	var left [llm.Opaque + 1][]*item
	for _, it := range x.all {
		if !it.listed {
			left[it.kind] = append(left[it.kind], it)
		}
	}
	i := 0
	for v := range output.Items() {
		switch kind, _ := outputKind(v); {
		case items[i] != nil:
		case len(left[kind]) > 0:
			items[i], left[kind] = left[kind][0], left[kind][1:]
		default:
			items[i] = x.create(v)
		}
		i++
	}
	return items
}

func (it *item) awaits(kind llm.PartKind) bool { return it != nil && it.kind == kind && !it.done }
