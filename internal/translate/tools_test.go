package translate

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
)

func function(namespace, name string) llm.Tool {
	return llm.Tool{Namespace: str(namespace), Name: str(name)}
}

func offering(tools ...llm.Tool) *llm.Request {
	return &llm.Request{Tools: tools, Messages: turns("U: a")}
}

func TestToolNamesAreLegalAndDistinct(t *testing.T) {
	long := strings.Repeat("n", 30)
	got, _ := rewrite(offering(function("a", "b"), function("", "a__b"), function("functions", "exec"), function("c", "d"),
		function("", long+"1"), function("", long+"2"), function("", "9é"), function("", "a__b")), llm.Quirks{})
	same(t, withoutDigests(got), "tool a__b#1 | tool a__b | tool exec | tool c__d | tool nnnnnnnnnnn#2 | tool nnnnnnnnnnn#3 | tool _9__#4 | U: a")
}

func TestChoiceNarrowsTheTools(t *testing.T) {
	r := offering(function("", "f"), function("", "g"))
	r.Choice = llm.Choice{Mode: llm.ChoiceAuto, Allowed: []str{str("f")}}
	got, _ := rewrite(r, llm.Quirks{})
	same(t, got, "tool f | U: a")
	r.Choice = llm.Choice{Mode: llm.ChoiceNamed, Name: str("g")}
	got, _ = rewrite(r, llm.Quirks{Refuses: []string{llm.RefusesNamedTool}})
	same(t, got, "tool g | U: a [tool_choice(named->required)]")
}

func TestObstacle(t *testing.T) {
	f, search := function("", "f"), llm.Tool{Kind: llm.Vendor, Type: str("web_search")}
	bash, memory := llm.Tool{Kind: llm.Typed, Type: str("bash_1")}, llm.Tool{Kind: llm.Typed, Type: str("memory_1")}
	holding := func(part llm.Part) llm.Request {
		return llm.Request{Messages: []llm.Message{{Parts: []llm.Part{{Kind: llm.Result, Content: []llm.Part{part}}}}}}
	}
	for _, c := range []struct {
		r         llm.Request
		hostTools bool
		want      string
	}{
		{llm.Request{Tools: []llm.Tool{f, search}}, false, ""},
		{llm.Request{Tools: []llm.Tool{search}}, false, "tool web_search"},
		{llm.Request{Tools: []llm.Tool{f, search}, Choice: llm.Choice{Allowed: []str{search.Type}}}, false, "tool web_search"},
		{llm.Request{Tools: []llm.Tool{f, bash}}, false, "tool bash_1"},
		{llm.Request{Tools: []llm.Tool{f, bash}}, true, ""},
		{llm.Request{Tools: []llm.Tool{f, memory}}, true, "tool memory_1"},
		{llm.Request{Choice: llm.Choice{Mode: llm.ChoiceRequired}}, false, "tool_choice"},
		{llm.Request{Native: llm.Notes{"n"}}, false, "n"},
		{holding(llm.Part{Kind: llm.Opaque, Name: str("novel")}), false, "block novel"},
		{holding(llm.Part{Kind: llm.Media, File: llm.InlineFile(str("audio/wav"), nil)}), false, "audio"},
		{holding(llm.Part{Kind: llm.Media, File: llm.InlineFile(str("text/plain"), str("YQ=="))}), false, ""},
		{holding(llm.Part{Kind: llm.Media, File: llm.InlineFile(str("text/plain"), str("!"))}), false, "a text file that is not base64"},
	} {
		survey := SurveyOf(&c.r)
		same(t, Obstacle(&c.r, &survey, &llm.Quirks{Refuses: []string{llm.RefusesForcedTool}}, c.hostTools), c.want)
	}
}

func TestSurveyCountsToolsAndImages(t *testing.T) {
	r := llm.Request{Messages: turns("U: 12345678 image"), Tools: []llm.Tool{{Name: str("1234"), Schema: make([]byte, 400), Deferred: true}}}
	s := SurveyOf(&r)
	same(t, fmt.Sprint(s.Tokens, s.DeferredTokens, s.HasImages), "1711 105 true")
}
