package rawjson

import (
	"bytes"
	"testing"
)

// FuzzPattern requires that whatever matches is JSON, with the string that Match gave and all else but the free values as it was.
func FuzzPattern(f *testing.F) {
	const learned = `{"n":12,"k":[1],"text":"a","pad":"x"}`
	for _, next := range []string{
		learned, `{"n":-1e3,"k":[1],"text":"\u00e9\"","pad":""}`, `{"n":01,"k":[1],"text":"a","pad":"x"}`, `{"n":1,"k":[2],"text":"a","pad":"x"}`,
		`{"n":1,"k":[1],"text":"\x","pad":"x"}`, `{"n":1,"k":[1],"text":1,"pad":"x"}`, `{"n":1,"k":[1],"text":"a","pad":"x"}}`, `{"n":1,"k":[1],"text":"a`,
	} {
		f.Add([]byte(learned), []byte(next))
	}
	blanked := func(root Value) []byte {
		splice := NewSplice(root)
		for _, key := range []string{"n", "text", "pad"} {
			if kind := root.Get(key).Kind(); kind == String || kind == Number {
				splice.Set(root, key, []byte{'0' + byte(kind)})
			}
		}
		return splice.AppendTo(nil)
	}
	f.Fuzz(func(t *testing.T, first, next []byte) {
		var p Pattern
		root, _ := new(Doc).Parse(first)
		text := root.Get("text").Str()
		if len(text) == 0 || len(first) > longestPattern {
			return
		}
		if p.Learn(root.Get("text"), root.Get("pad"), root.Get("n")); !bytes.Equal(p.Match(first), text) {
			t.Fatal("it does not match itself")
		}
		if got := p.Match(next); len(got) > 0 {
			parsed, err := new(Doc).Parse(next)
			if err != nil || !bytes.Equal(got, parsed.Get("text").Str()) || !bytes.Equal(blanked(parsed), blanked(root)) {
				t.Fatalf("matched %s, %v", got, err)
			}
		}
	})
}
