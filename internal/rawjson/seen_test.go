package rawjson

import (
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// history is a request whose list holds the items, and which is long enough to be remembered.
func history(items ...string) []byte {
	return []byte(`{"pad":"` + strings.Repeat("p", runBytes) + `","list":[` + strings.Join(items, ",") + `]}`)
}

// turn is an object of about the given size.
func turn(n, size int) string {
	return fmt.Sprintf(`{"n":%d,"parts":[{"text":"%s"},1,2]}`, n, strings.Repeat(`a\n`, size/3))
}

// expectAsIfNew holds a strict parse, which remembers, to a plain one, which reads every byte.
func expectAsIfNew(t *testing.T, strict *Doc, text []byte) {
	t.Helper()
	var plain Doc
	_, err := strict.ParseStrict(text)
	_, want := plain.Parse(text)
	if err != nil && strings.Contains(err.Error(), "twice") {
		return
	}
	if fmt.Sprint(err) != fmt.Sprint(want) || err == nil && !slices.Equal(strict.tape, plain.tape) {
		t.Fatalf("…%s gives %v and %d nodes, want %v and %d", text[max(len(text)-80, 0):], err, len(strict.tape), want, len(plain.tape))
	}
}

func FuzzSeenRuns(f *testing.F) {
	for _, tails := range [][2]string{
		{`ab"}`, `ab"}`}, {`ab"}`, "a\t\"}"}, {`a\n"}`, `a\x"}`}, {`ab"}`, `a\"}`}, {`abcd"}`, `"},{}`}, {`"},{}`, `"}`}, {`"}`, `"}{}`}, {`"} , {}`, `"} , {},1`}, {`\x"}`, `\x"}`},
	} {
		f.Add(tails[0], tails[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var strict Doc
		for i, tail := range []string{first, second, second} {
			expectAsIfNew(t, &strict, history(strings.Repeat("null,", i)+`{"a":"`+strings.Repeat(`a\n`, headBytes)+tail))
		}
	})
}

func TestAHistoryThatGrowsAndChangesIsIndexedAsIfNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var strict Doc
	var items []string
	for n := range 150 {
		items = append(items, turn(n, random.IntN(6000)))
		switch at := random.IntN(len(items)); n % 10 {
		case 3:
			items[at] = strings.Replace(items[at], "1,2", "1,[]", 1)
		case 6:
			items = slices.Delete(items, at, at+1)
		case 9:
			items[at] = `{"many":[` + strings.Repeat("{},", mostRunNodes) + `{}]}`
		}
		expectAsIfNew(t, &strict, history(items...))
	}
}

func TestWhatWasSeenIsNotScannedAgain(t *testing.T) {
	var doc Doc
	text := history(turn(-1, runBytes), turn(-2, runBytes))
	if stored := testing.AllocsPerRun(3, func() { _, _ = doc.ParseStrict(text) }); stored > 1 { // a scan stores its run
		t.Errorf("%v allocations", stored)
	}
}

func TestKeysAreJudgedAlikeInWhatWasSeen(t *testing.T) {
	var doc Doc
	padded := func(members string) []byte {
		return history(`{"pad":"` + strings.Repeat("k", headBytes) + `",` + members + `}`)
	}
	for range 3 {
		if root, _ := doc.ParseStrict(padded(`"\u0072ole":"user"`)); !root.Get("list").First().Get("role").Is("user") {
			t.Error("an escaped key was missed")
		}
		if _, err := doc.ParseStrict(history(`{"a":1,"a":"` + strings.Repeat("k", headBytes) + `"}`)); err == nil {
			t.Error("a repeated key was let through")
		}
	}
}

func TestAHashIsOfTheTextAndNotOfItsPlace(t *testing.T) {
	var doc Doc
	x, y := `{"t":"`+strings.Repeat("h", runBytes)+`x"}`, `{"t":"y`+strings.Repeat("h", runBytes)+`"}`
	for _, text := range [][]byte{history(x, y), history(x, y), history(y, x)} {
		root, _ := doc.ParseStrict(text)
		for item := range root.Get("list").Items() {
			if s := item.Get("t").Str(); len(doc.hashed) != 2 || root.Hash(s) != hashOf(s) || root.Hash(s[:longString]) != hashOf(s[:longString]) {
				t.Errorf("%.5s… has another hash, among %d", s, len(doc.hashed))
			}
		}
	}
}

func BenchmarkHistory(b *testing.B) {
	items := make([]string, 120)
	for i := range items {
		items[i] = turn(i, 3300)
	}
	var doc Doc
	text := history(items...)
	for _, name := range []string{"seen", "new"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "new" {
					seed = maphash.MakeSeed()
				}
				if _, err := doc.ParseStrict(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestMayHoldKey(t *testing.T) {
	for text, want := range map[string]bool{`{"a":[{"b":{"ttl":1}}]}`: true, `{"a":{"\u0074tl":1}}`: true, `{"a":[{"tt":"ttl2"}],"b":12345}`: false} {
		if root, _ := new(Doc).ParseStrict([]byte(text)); root.MayHoldKey("ttl") != want {
			t.Errorf("%s gave %t", text, !want)
		}
	}
}
