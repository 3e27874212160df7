package rawjson

import (
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"
)

func parsed(t *testing.T, text string) Value {
	t.Helper()
	root, err := new(Doc).Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return root
}

func TestAbsentValuesChain(t *testing.T) {
	v := parsed(t, `{"a":1}`).Get("a").Get("b").First().Get("c")
	if v.Kind() != Absent || v.IsSet() || v.Text() != "" || v.Int() != 0 || v.Len() != 0 || v.True() || v.False() || v.Is("") {
		t.Error("an absent value is not empty")
	}
}

func TestIntCannotOverflow(t *testing.T) {
	for text, want := range map[string]int64{
		`0`: 0, `4096`: 4096, `-3`: -3, `1e3`: 1000, `7.9`: 7, `"7"`: 0, `99999999999999999999999`: 1 << 53, `-1e999`: -1 << 53,
	} {
		if got := parsed(t, text).Int(); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

func TestStrIsReadHoweverItIsEscaped(t *testing.T) {
	rest, found := Str(`\u005bx] \u2192 y\\n\u000a\n z`).CutPrefix("[x] →")
	if !found || string(rest.CutLine().TrimLeft()) != "z" {
		t.Errorf("got %q, %t", rest, found)
	}
	if !Str(` \n\t`).IsBlank() || Str(`\\n`).IsBlank() {
		t.Error("IsBlank is wrong")
	}
}

func FuzzWriterEscapes(f *testing.F) {
	f.Add("plain", "\"\\\n\x00\x1f é\u2028")
	f.Fuzz(func(t *testing.T, key, text string) {
		var w Writer
		w.Lit(`[{`).Key(key).String(text).Lit(`}`).Lit(`{`).Key(key).Str(Quote(text)).Lit(`}]`)
		var got []map[string]string
		if err := json.Unmarshal(w.Buf, &got); err != nil {
			t.Fatalf("%s: %v", w.Buf, err)
		}
		if utf8.ValidString(key) && utf8.ValidString(text) && (got[0][key] != text || got[1][key] != text) {
			t.Errorf("%s", w.Buf)
		}
	})
}

func TestLookupFindsAnEscapedKeyHoweverItWasParsed(t *testing.T) {
	var doc Doc
	for _, parse := range []func([]byte) (Value, error){doc.Parse, doc.ParseStrict} {
		root, err := parse([]byte(`{"TTL":1,"t\n":2,"\u0074tl":3}`))
		if err != nil || root.Lookup("ttl").Int() != 3 || root.Lookup(`t\n`).IsSet() {
			t.Errorf("found %s and %s, %v", root.Lookup("ttl").Raw(), root.Lookup(`t\n`).Raw(), err)
		}
	}
}

func TestAfterStaysInItsArray(t *testing.T) {
	list := parsed(t, `[[null,{"a":[1]},"b"],2]`).First()
	var got []string
	for item := list.First(); item.Kind() != Absent; item = list.After(item) {
		got = append(got, string(item.Raw()))
	}
	if want := []string{`null`, `{"a":[1]}`, `"b"`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
