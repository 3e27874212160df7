package catalogue

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestGlobAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet string) string {
		b := make([]byte, random.IntN(7))
		for i := range b {
			b[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(b)
	}
	for range 500 {
		glob := text("ab/?**")
		re := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + "$")
		for range 50 {
			if name := text("aab/?"); Glob(glob).Match(name) != re.MatchString(name) {
				t.Fatalf("%q and %q: want %v", glob, name, re.MatchString(name))
			}
		}
	}
}
