package llm

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"proxyd/internal/rawjson"
)

func TestUsageAddsUp(t *testing.T) {
	u := Usage{Input: 10, CacheRead: 500, CacheWrite: 1000, Output: 20, Reasoning: 5}
	same(t, u.Prompt(), 1510)
	same(t, u.Total(), 1530)
	same(t, u.Plus(Usage{Input: 1, CacheRead: 2, CacheWrite: 3, CacheWriteLong: 2, Output: 4, Reasoning: 1, Searches: 7, Estimated: true}),
		Usage{Input: 11, CacheRead: 502, CacheWrite: 1003, CacheWriteLong: 2, Output: 24, Reasoning: 6, Searches: 7, Estimated: true})
}

func TestMicrosShowTheDigitsTheyNeed(t *testing.T) {
	for m, want := range map[Micros]string{0: "$0.00", 50_000: "$0.05", 12_345_678: "$12.35", 1_234: "$0.0012", 7: "$0.000007"} {
		same(t, m.String(), want)
	}
}

func TestArgsTakeEitherForm(t *testing.T) {
	for args, want := range map[string]string{
		``: `{},"{}"`, `""`: `{},"{}"`, `null`: `{},"{}"`,
		`{"a":"b"}`:    `{"a":"b"},"{\"a\":\"b\"}"`,
		`" {\"a\":1}"`: `{"a":1}," {\"a\":1}"`,
		`"{\"a\":"`:    `{"_raw":"{\"a\":"},"{\"a\":"`,
		`[1]`:          `{"_raw":[1]},"[1]"`,
	} {
		var w rawjson.Writer
		same(t, string(WriteArgsString(WriteArgsObject(&w, []byte(args)), []byte(args)).Buf), want)
	}
}

func TestEffortMovesToTheNearestLevel(t *testing.T) {
	for _, c := range []struct{ want, takes, got string }{
		{"low", "low high", "low []"}, {"", "low", " []"}, {"high", "", " [effort]"},
		{"medium", "low high", "high [effort(medium->high)]"}, {"max", "none low", "low [effort(max->low)]"},
	} {
		target := Fit{Quirks: &Quirks{Efforts: strings.Fields(c.takes)}}
		level := target.Effort(c.want)
		same(t, fmt.Sprintf("%s %s", level, target.Dropped), c.got)
	}
}

func TestBudgetsAndEffortsStandForEachOther(t *testing.T) {
	for r, want := range map[ReasoningRequest]string{
		{}: " 0", {Mode: ReasoningOff}: "none 0", {Effort: "high"}: "high 16384", {Effort: "low", Budget: 20000}: "low 20000",
		{Budget: 4096}: "low 4096", {Budget: 10000}: "medium 10000", {Budget: 31999}: "high 31999",
	} {
		same(t, fmt.Sprintf("%s %d", r.Level(), r.Tokens()), want)
	}
}

func TestLinkedFile(t *testing.T) {
	for url, want := range map[string]string{
		`data:image\/png;base64,AA`:                 "image image/png AA  false",
		"data:application/pdf;name=a.pdf;base64,AA": "document application/pdf AA  false",
		"data:text/csv;base64,AA":                   "file text/csv AA  true",
		"https://example.com/a.png":                 "image_url   https://example.com/a.png false",
	} {
		f := LinkedFile(ImageURL, rawjson.Str(url))
		same(t, fmt.Sprintf("%s %s %s %s %t", f.Kind, f.MIME, f.Data, f.URL, f.IsText()), want)
	}
}

func TestNotesAreDistinctAndBounded(t *testing.T) {
	var notes Notes
	for i := range 200 {
		notes.Add(strconv.Itoa(i/2) + strings.Repeat("x", 1000))
	}
	same(t, len(notes), maxNotes+1)
	same(t, len(notes[0]), maxNoteLength)
	same(t, notes[maxNotes], moreNotes)
}
