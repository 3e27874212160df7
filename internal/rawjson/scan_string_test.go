package rawjson

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// oneByteAtATime is runStringStates with no table.
func oneByteAtATime(src []byte) (end int, state uint64) {
	for ; end < len(src) && state < closed; end++ {
		state = nextState(state, src[end])
	}
	return end, state
}

func TestEveryPairOfBytesIsTwoSteps(t *testing.T) {
	for pair, steps := range pairSteps() {
		for state := inText; state <= badEscape; state += stateBits {
			if got, want := steps>>state&stateMask, nextState(nextState(state, byte(pair)), byte(pair>>8)); got != want {
				t.Fatalf("%#04x leads from state %d to %d, want %d", pair, state, got, want)
			}
		}
	}
}

func FuzzStringStates(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(strings.Repeat(`a\n\u00e9 `, 3) + strings.TrimPrefix(sample, `"`) + strings.Repeat("b", 20)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		end, state := runStringStates(text, 0)
		if wantEnd, want := oneByteAtATime(text); end != wantEnd || state != want {
			t.Fatalf("state %d at %d, want %d at %d", state, end, want, wantEnd)
		}
	})
}

// BenchmarkString scans 400 KB with an escape every few dozen bytes, as source code has.
func BenchmarkString(b *testing.B) {
	words := strings.Fields(`the file returns an error when its value is not set func if else for range nil err := { } ( ) café 日本語 \n\t \"x\"`)
	text, random := []byte(`"`), rand.New(rand.NewPCG(1, 2))
	for len(text) < 400_000 {
		text = append(append(text, words[random.IntN(len(words))]...), ' ')
	}
	text = append(text, '"')
	var doc Doc
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := doc.Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
