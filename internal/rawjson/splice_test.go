package rawjson

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestSpliceLeavesOtherBytesAlone(t *testing.T) {
	root := parsed(t, `{ "model" : "a", "n": 12345678901234567890, "text":"head\ttail", "list":[ ], "gone":{"x":"y"} }`)
	edit := NewSplice(root)
	edit.Replace(root.Get("gone").Get("x"), []byte(`"void"`))
	edit.Remove(root.Get("gone"))
	edit.Set(root, "model", []byte(`"b"`))
	edit.Set(root, "new", []byte(`true`))
	edit.ReplaceStr(root.Get("text").Str()[:6], nil)
	edit.ReplaceStr(Str("not from the document"), Str("x"))
	edit.Append(root.Get("list"), []byte(`2`))
	edit.Prepend(root.Get("list"), []byte(`1`))
	edit.Remove(root.Get("absent"))
	got := string(edit.AppendTo(nil))
	const want = `{"model":"b","n":12345678901234567890,"text":"tail","list":[1,2],"new":true}`
	if strings.ReplaceAll(got, " ", "") != want || !strings.HasPrefix(got, `{ "model" : "b", "n": 1`) {
		t.Errorf("got %s", got)
	}
}

func TestSpliceKeepsCommasRightForEverySetOfEdits(t *testing.T) {
	for _, text := range []string{`["a","b","c"]`, "[ \"a\" ,\n\"b\" , \"c\" ]"} {
		for choice := range 1 << 5 {
			root := parsed(t, text)
			edit, want := NewSplice(root), []string{}
			if choice&8 != 0 {
				edit.Prepend(root, []byte(`"first"`))
				want = append(want, "first")
			}
			for i, item := range slices.Collect(root.Items()) {
				if choice&(1<<i) != 0 {
					edit.Remove(item)
				} else {
					want = append(want, item.Text())
				}
			}
			if choice&16 != 0 {
				edit.Append(root, []byte(`"last"`))
				want = append(want, "last")
			}
			var got []string
			if out := edit.AppendTo(nil); json.Unmarshal(out, &got) != nil || !slices.Equal(got, want) {
				t.Errorf("got %s, want %q", out, want)
			}
		}
	}
}

// FuzzSplice removes and adds wherever the bits of choice say.
func FuzzSplice(f *testing.F) {
	f.Add(`{"a":[1,2,{"b":null}, "c"], "d" : {},"e":[]}`, uint64(0x9d3a71))
	f.Fuzz(func(t *testing.T, text string, choice uint64) {
		root, err := new(Doc).Parse([]byte(text))
		if err != nil {
			return
		}
		edit := NewSplice(root)
		chosen := func() bool { choice = choice>>1 | choice<<63; return choice&1 == 1 }
		var visit func(Value)
		visit = func(v Value) {
			if v != root && chosen() {
				edit.Remove(v)
			}
			if added := map[Kind]string{Array: `0`, Object: `"k":0`}[v.Kind()]; added != "" && chosen() {
				edit.Append(v, []byte(added))
			} else if added != "" && chosen() {
				edit.Prepend(v, []byte(added))
			}
			for item := range v.Items() {
				visit(item)
			}
			for _, member := range v.Members() {
				visit(member)
			}
		}
		visit(root)
		if out := edit.AppendTo(nil); !json.Valid(out) {
			t.Errorf("%s", out)
		}
	})
}
