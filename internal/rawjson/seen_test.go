package rawjson

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// FuzzSeenStrings holds a strict parse, which remembers strings, to a plain one, which checks every byte.
func FuzzSeenStrings(f *testing.F) {
	for _, tails := range [][2]string{
		{`ab"]`, `ab"]`}, {`ab"]`, "a\t\"]"}, {`a\n"]`, `a\x"]`}, {`ab"]`, `a\"]`}, {`ab"]`, `a\""]`}, {`abcd"]`, `","b"]`}, {`abcd"]`, `"]`}, {`ab"]`, `a`}, {`\x"]`, `\x"]`},
	} {
		f.Add(tails[0], tails[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, tail := range []string{first, second, second} {
			text := []byte(`["` + strings.Repeat(`a\n`, headBytes/3) + tail)
			var strict, plain Doc
			_, err := strict.ParseStrict(text)
			_, want := plain.Parse(text)
			if err != nil && strings.Contains(err.Error(), "twice") {
				return
			}
			if (err == nil) != (want == nil) || !slices.Equal(strict.tape, plain.tape) {
				t.Fatalf("after %q, %q gives %v and %v, want %v and %v", first, tail, err, strict.tape, want, plain.tape)
			}
		}
	})
}

func TestAHashIsOfTheTextAndNotOfItsPlace(t *testing.T) {
	long := strings.Repeat("a", 2*headBytes)
	hashes := func(texts ...string) (list []uint64) {
		body, _ := json.Marshal(texts)
		root, _ := new(Doc).ParseStrict(body)
		for item := range root.Items() {
			list = append(list, root.Hash(item.Str()), root.Hash(item.Str()[:len(long)]))
		}
		return list
	}
	a, b := hashes(long+"x", long+"y"), hashes(long+"y", long+"x")
	if a[0] != b[2] || a[2] != b[0] || a[1] != a[3] || a[0] == a[2] || a[0] == a[1] {
		t.Errorf("got %x and %x", a, b)
	}
}

func TestMayHoldKey(t *testing.T) {
	for text, want := range map[string]bool{`{"a":[{"b":{"ttl":1}}]}`: true, `{"a":{"\u0074tl":1}}`: true, `{"a":[{"tt":"ttl2"}],"b":12345}`: false} {
		if root, _ := new(Doc).ParseStrict([]byte(text)); root.MayHoldKey("ttl") != want {
			t.Errorf("%s gave %t", text, !want)
		}
	}
}
