package reply

import (
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func TestSourcesAreListedOnceEachOnALineOfItsOwn(t *testing.T) {
	var seat llm.Sequencer
	for _, page := range [][2]string{{"http://a", ""}, {"http://b", ""}, {"http://b", `Bee\n- forged`}, {"", "no address"}, {"http://a", ""}} {
		seat.Cite(rawjson.Str(page[0]), rawjson.Str(page[1]))
	}
	if got, want := listOf(seat.Sources).String(), "\n\nSources:\n- Bee - forged: http://b\n- http://a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
