package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

var samples = []string{
	``, ` `, `null`, `nul`, `true false`, `-`, `-0`, `01`, `1.`, `1.5e+10`, `1e`, `.5`, `+1`, `[1,2,]`, `[1 2]`, `[1,2,"a",3,4]`, `{}`, `{,}`, `{"a"}`,
	`{"a":1,}`, `{a:1}`, ` { "a" : [ ] , "b" : { } } `, `{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, `{"a":{"a":1},"b":[{"a":1},{"a":2}]}`, "\ufeff{}",
	`"`, `"\`, `"\"`, `"\x"`, `"\u12"`, `"\u12g4"`, `"\ud83d\ude00"`, `"\ud83d"`, `"\/\b\f\n\r\t\\\""`, "\"\t\"", "\"\xff\"", `"é日本"`,
}

// FuzzParse holds the scanner to two independent parsers: what it accepts, and what it reads there.
func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var doc Doc
		_, strictErr := doc.ParseStrict(text)
		root, err := doc.Parse(text)
		if err != nil && strings.Contains(err.Error(), "nested") {
			return
		}
		if valid := json.Valid(text); valid != (err == nil) {
			t.Fatalf("valid is %t, but the error is %v", valid, err)
		}
		if !utf8.Valid(text) {
			return // the others mend such strings, and so may find two keys equal
		}
		if unique := jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)); unique != (strictErr == nil) {
			t.Fatalf("valid with unique keys is %t, but the error is %v", unique, strictErr)
		}
		if err == nil {
			checkTree(t, root)
		}
	})
}

func checkTree(t *testing.T, v Value) {
	t.Helper()
	var text string
	if !json.Valid(v.Raw()) {
		t.Fatalf("%s is no whole value", v.Raw())
	}
	if v.Kind() == String && (json.Unmarshal(v.Raw(), &text) != nil || text != v.Text() || !v.Is(text)) {
		t.Fatalf("%s reads as %q, want %q", v.Raw(), v.Text(), text)
	}
	for item := range v.Items() {
		checkTree(t, item)
	}
	for _, member := range v.Members() {
		checkTree(t, member)
	}
}

func TestStringsAreJudgedAlikeAtEveryAlignment(t *testing.T) {
	var doc Doc
	for _, lead := range []string{"", `\n`} { // without and with the state machine
		for pad := range 40 {
			for c := range 256 {
				char := string([]byte{byte(c)})
				for _, middle := range []string{char, `\` + char, `\u00e` + char, `\\` + char} {
					text := []byte(`"` + lead + strings.Repeat("a", pad) + middle + strings.Repeat("b", 20) + `"`)
					if _, err := doc.Parse(text); json.Valid(text) != (err == nil) {
						t.Fatalf("%q: %v", text, err)
					}
				}
			}
		}
	}
}

func TestErrorsSayWhereAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		`{"prompt":"secret`:                 "unexpected end of JSON at byte 17",
		`{"prompt":"secret\q"}`:             "invalid escape at byte 18",
		"{\"prompt\":\"secret\n\"}":         "unescaped control character in a string at byte 17",
		`{"prompt":secret}`:                 "expected a JSON value at byte 10",
		`{"tools":[],"tools":[]}`:           `the key "tools" is given twice at byte 12`,
		`{"input":{"secret":1,"secret":2}}`: "a key is given twice at byte 21",
		`{} secret`:                         "text after the end of the JSON value at byte 3",
		strings.Repeat("[", 1<<20):          "JSON nested more than 256 deep at byte 256",
	} {
		_, err := new(Doc).ParseStrict([]byte(text))
		if _, ok := errors.AsType[*SyntaxError](err); !ok || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	var doc Doc
	if _, err := doc.Parse([]byte(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))); err != nil {
		t.Errorf("at the deepest: %v", err)
	}
	if _, err := doc.Parse([]byte("[" + strings.Repeat(`"",`, MaxValues) + `""]`)); err == nil {
		t.Error("too many values were indexed")
	}
	if _, err := doc.Parse([]byte("[" + strings.Repeat(`1,`, MaxValues) + `1]`)); err != nil {
		t.Errorf("a long vector: %v", err)
	}
}

func TestRepeatedKeyAmongMany(t *testing.T) {
	var w Writer
	w.Lit("{")
	for i := range 1000 {
		w.Key("k" + strconv.Itoa(i)).Int(1)
	}
	if _, err := new(Doc).ParseStrict(append(bytes.Clone(w.Buf), '}')); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Doc).ParseStrict(w.Key("k500").Int(1).Lit("}").Buf); err == nil {
		t.Error("the repeat went unseen")
	}
}

func TestStrictGetSeesThroughSpellings(t *testing.T) {
	for text, want := range map[string][2]bool{ // found, refused
		`{"tools":1}`:            {true, false},
		`{"t\u006fols":1}`:       {true, false},
		`{"Tools":1}`:            {false, true},
		`{"tools":1,"TOOLS":2}`:  {true, true},
		`{"toolſ":1}`:            {false, true}, // Go servers fold this letter to s
		`{"":1,"x":{"Tools":1}}`: {false, false},
	} {
		var doc Doc
		root, err := doc.ParseStrict([]byte(text))
		if got := [2]bool{root.Get("tools").IsSet(), doc.Err() != nil}; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v, want %v", text, got, err, want)
		}
	}
}

func TestParsingAgainAllocatesNothing(t *testing.T) {
	var doc Doc
	text := []byte(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a\nb"}}`)
	allocations := testing.AllocsPerRun(10, func() {
		if root, _ := doc.ParseStrict(text); !root.Get("delta").Get("type").Is("text_delta") {
			t.Fatal("misread")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
