package markup

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proxyd/internal/rawjson"
)

const (
	object  = `{"city": "a <b> & c", "days": 3}`
	named   = `{"name": "get", "arguments": ` + object + `}`
	hermes  = "<tool_call>\n" + named + "\n</tool_call>"
	typed   = `get{"city":"a <b> & c","days":3}`
	untyped = `get city=«a <b> & c» days=«3»`
	invoked = "<invoke name=\"get\">\n<parameter name=\"city\">a <b> & c</parameter>\n<parameter name=\"days\">3</parameter>\n</invoke>"
	dsmlV4  = "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"get\">\n<｜DSML｜parameter name=\"city\" string=\"true\">a <b> & c</｜DSML｜parameter>\n" +
		"<｜DSML｜parameter name=\"days\" string=\"false\">3</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>"
	qwen = "<function=get>\n<parameter=city>\na <b> & c\n</parameter>\n<parameter=days>\n3\n</parameter>\n</function>"
	glm  = "<tool_call>get\n<arg_key>city</arg_key>\n<arg_value>a <b> & c</arg_value>\n<arg_key>days</arg_key><arg_value>3</arg_value>\n</tool_call>"
)

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

// samples has the same call in every syntax, and how it reads.
func samples() map[string][2]string {
	const marked = `get city="a <b> & c" days=3`
	return map[string][2]string{
		"hermes":          {hermes, typed},
		"arguments first": {`<tool_call>{"arguments": ` + object + `, "name": "get"}</tool_call>`, typed},
		"encoded":         {`<tool_call>{"name": "get", "arguments": ` + string(rawjson.Quoted(object)) + `}</tool_call>`, typed},
		"qwen":            {"<tool_call>\n" + qwen + "\n</tool_call>", untyped},
		"seed":            {"<seed:tool_call>\n" + qwen + "\n</seed:tool_call>", untyped},
		"glm":             {glm, untyped},
		"glm, bare":       {"<tool_call>get</tool_call>", "get"},
		"longcat":         {swap(glm, "<tool", "<longcat_tool", "</", "</longcat_", "<arg", "<longcat_arg"), untyped},
		"kimi k2": {
			"<|tool_calls_section_begin|><|tool_call_begin|>functions.get:0<|tool_call_argument_begin|>" + object + "<|tool_call_end|><|tool_calls_section_end|>", typed,
		},
		"kimi k2, short": {"<|tool_call_begin|>get:0<|tool_call_argument_begin|>" + object + "<|tool_call_end|>", typed},
		"kimi k3": {`<|open|>tools<|sep|><|open|>call tool="get" index="1"<|sep|><|open|>argument key="city" type="string"<|sep|>a <b> & c<|close|>argument<|sep|>` +
			`<|open|>argument key="days" type="number"<|sep|>3<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>`, marked},
		"deepseek v3": {
			"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>get\n```json\n" + object + "\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>", typed,
		},
		"deepseek v3.1":   {"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>get<｜tool▁sep｜>" + object + "<｜tool▁call▁end｜><｜tool▁calls▁end｜>", typed},
		"deepseek v3.2":   {swap(dsmlV4, "tool_calls", "function_calls"), marked},
		"deepseek v4":     {dsmlV4, marked},
		"deepseek v4.1":   {swap(dsmlV4, "L｜tool_calls", "L｜ calls", "L｜", "L｜ "), marked},
		"ascii bars":      {swap(dsmlV4, "｜", "|"), marked},
		"doubled bars":    {swap(dsmlV4, "｜", "｜｜"), marked},
		"only bars":       {swap(dsmlV4, "DSML", ""), marked},
		"minimax m2":      {"<minimax:tool_call>\n" + invoked + "\n</minimax:tool_call>", untyped},
		"minimax m3":      {swap("§<tool_call>\n§<invoke name=\"get\">§<city>a <b> & c§</city>§<days>3§</days>§</invoke>\n§</tool_call>", "§", minimax), untyped},
		"mistral":         {"[TOOL_CALLS]get[ARGS]" + object, typed},
		"old mistral":     {"[TOOL_CALLS][" + named + "]", typed},
		"llama tag":       {`<|python_tag|>{"type":"function","name":"get","parameters":` + object + `}`, typed},
		"llama function":  {"<function=get>" + object + "</function>", typed},
		"llama python":    {`[get(city='a <b> & c', days=3)]`, typed},
		"harmony":         {"<|start|>assistant<|channel|>commentary to=functions.get <|constrain|>json<|message|>" + object, typed},
		"harmony, to":     {"<|start|>assistant to=functions.get<|channel|>analysis<|message|>" + object, typed},
		"harmony, tight":  {"<|channel|>commentary to=functions.get<|constrain|>json<|message|>" + object, typed},
		"gemma 4":         {`<|tool_call>call:get{city:<|"|>a <b> & c<|"|>,days:3}<tool_call|>`, typed},
		"functiongemma":   {`<start_function_call>call:get{city:<escape>a <b> & c<escape>,days:3}<end_function_call>`, typed},
		"invoke":          {invoked, untyped},
		"invoke, wrapped": {"<function_calls>\n" + invoked + "\n</function_calls>", untyped},
		"invoke, spaced":  {swap("<function_calls>\n"+invoked+"\n</function_calls>", "</", "</"+"antml:", "<b", "<b", "<", "<"+"antml:"), untyped},
		"invoke, open":    {"<function_calls>\n" + swap(invoked, "</invoke>", "</function_calls>"), untyped},
	}
}

func offers(name []byte) bool { return string(name) == "get" || string(name) == "other" }

// scan gives the text to a Scanner in pieces, and fails if the calls had not all been held back.
func scan(t testing.TB, text string, size int, sources ...string) Finding {
	s := Scanner{Offers: offers, Bare: true, AfterReasoning: true}
	for at := 0; at < len(text); at += size {
		s.Write([]byte(text[at:min(at+size, len(text))]))
	}
	quoted := &Sources{}
	for _, source := range sources {
		if escaped := rawjson.Quote(source); MayQuote(escaped) {
			quoted.Texts = append(quoted.Texts, string(escaped))
		}
	}
	waiting, found := s.Waiting(), s.Finish(quoted)
	if found.Calls != nil && found.Length > waiting {
		t.Fatalf("%q: markup had passed", text)
	}
	return found
}

func show(f Finding) string {
	if f.Problem != "" {
		return "flaw"
	}
	var shown []string
	for _, call := range f.Calls {
		text := string(call.Name) + swap(string(call.JSON), `": `, `":`, `, "`, `,"`)
		for _, arg := range call.Args {
			if arg.JSON != nil {
				text += fmt.Sprintf(" %s=%s", arg.Key, arg.JSON)
			} else {
				text += fmt.Sprintf(" %s=«%s»", arg.Key, arg.Text)
			}
		}
		shown = append(shown, text)
	}
	return strings.Join(shown, "; ")
}

func expect(t *testing.T, text, want string, sources ...string) {
	t.Helper()
	for _, size := range []int{1, 2, 7, len(text)} {
		if got := show(scan(t, text, size, sources...)); got != want {
			t.Fatalf("%q in pieces of %d\n got %s\nwant %s", text, size, got, want)
		}
	}
}

func TestEverySyntax(t *testing.T) {
	for name, sample := range samples() {
		t.Run(name, func(t *testing.T) {
			text, want := sample[0], sample[1]
			expect(t, text, want)
			expect(t, " "+text+"\n", want)
			expect(t, "Looking.\n```\ncode\n```\n"+text+"\n"+text+text, want+"; "+want+"; "+want)
			if got := scan(t, "Looking.\n"+text, 3).Length; got != len(text) {
				t.Errorf("the calls take %d bytes, want %d", got, len(text))
			}
			expect(t, text+"\nIt is sunny.", "flaw")
			expect(t, swap(text, "get", "put"), "")
			expect(t, "So:\n````xml\n"+text+"\n````", "")
			expect(t, "So:\n~~~\n"+text, "")
			expect(t, "> "+swap(text, "\n", "\n> "), "")
			expect(t, "So:\n\n    "+swap(text, "\n", "\n    "), "")
		})
	}
}

func TestWhatWasCutIsNeverCompleted(t *testing.T) {
	for name, sample := range samples() {
		text := sample[0]
		for n := 1; n < len(text); n++ {
			got := show(scan(t, text[:n], n))
			// Only in this syntax is a call whole without its wrapper's end.
			if whole := strings.HasSuffix(strings.TrimSpace(text[:n]), "invoke>") && strings.HasPrefix(name, "invoke"); whole && got == sample[1] {
				continue
			}
			if got != "flaw" && (got != "" || n > strings.Index(text, "get")+len(`get(city=`)) {
				t.Errorf("%s: %q reads as %q", name, text[:n], got)
			}
		}
	}
}

func TestCopiedMarkupIsOnlyText(t *testing.T) {
	for name, sample := range samples() {
		t.Run(name, func(t *testing.T) {
			text := sample[0]
			var numbered string
			for i, line := range strings.Split(text, "\n") {
				numbered += fmt.Sprintf("%6d→%s\n", i+9, line)
			}
			nested, _ := json.Marshal(map[string]string{"output": text})
			for _, source := range []string{"Repeat this: " + text, numbered, string(nested)} {
				expect(t, "It says:\n"+text, "", source)
				expect(t, text+"\nThat is all.", "", source)
			}
			expect(t, text, sample[1], swap(text, "get", "other"))
		})
	}
	other := swap(hermes, "3", "4")
	expect(t, other, swap(typed, "3", "4"), hermes)
	expect(t, hermes+"\n"+other, "flaw", hermes)
	expect(t, hermes+"\nNow mine.\n"+other, swap(typed, "3", "4"), hermes)
	expect(t, hermes[:40], "", hermes[:40])
	expect(t, named, "", named)

	s := Scanner{Offers: offers}
	if s.Write([]byte(hermes)); s.Finish(&Sources{Incomplete: true}).Problem == "" {
		t.Error("a call was mended that may have been copied")
	}
}

func TestOddCases(t *testing.T) {
	for text, want := range map[string]string{
		named:                         typed,
		"```json\n" + named + "\n```": typed,
		named[:40]:                    "flaw",
		named + " is the format.":     "",
		"Like so:\n" + named:          "",
		`{"name": "get"}`:             "",
		`{"name": "get", "description": "d", "parameters": {}}`: "",

		"Qwen writes " + hermes:              "",
		"<tool_call> opens a call of get.":   "",
		"[get()](https://example.com)":       "",
		"[get(x) for x in y]":                "",
		"1. ```xml\n" + hermes:               "",
		"```a``` is code\n" + hermes:         typed,
		"Fence it with ``` marks\n" + hermes: typed,

		hermes + swap(hermes, "get", "put"):        "flaw",
		swap(hermes, `"`, `'`):                     "flaw",
		swap(hermes, `"days"`, `"city"`):           "flaw",
		swap(qwen, "=days", "=city"):               "flaw",
		swap(qwen, "c\n</parameter>", "c"):         "flaw",
		qwen + "\n</tool_call>":                    "flaw",
		swap(dsmlV4, ">3<", ">three<"):             "flaw",
		"functions.get:0" + object:                 "flaw",
		"commentary to=functions.get json" + named: "flaw",
		"call:get{city:Paris}":                     "flaw",

		swap(qwen, "\n3\n", "\n\n3\n\n"):                                                                    swap(untyped, "«3»", "«\n3\n»"),
		`[get(a=[1, -2.5, None,], b={"k": True}, c="\u00e9\n\d'"), other()]`:                                `get{"a":[1,-2.5,null],"b":{"k":true},"c":"é\n\\d'"}; other{}`,
		`<|tool_call>call:get{a:{b:[<|"|>}"<|"|>,true]}}<tool_call|>`:                                       `get{"a":{"b":["}\"",true]}}`,
		`<tool_call>{"arguments": {"name": "` + strings.Repeat("x", 600) + `"}, "name": "get"}</tool_call>`: `get{"name":"` + strings.Repeat("x", 600) + `"}`,
	} {
		expect(t, text, want)
	}
}

func TestTheAnswerStartsAfterAClosingTagAlone(t *testing.T) {
	for _, tags := range reasoningTags {
		if tags.Prefilled {
			expect(t, "So a <"+tags.Close+hermes, typed)
			expect(t, "Hm."+tags.Close+"\n\n"+named, typed)
			expect(t, "Hm."+tags.Close+hermes[:50], "flaw")
		}
	}
	for _, before := range []string{"Write </think>", "Write `</think>", "Say <think>a</think>", "Hm.</think>a</think>", "```\na</think>", "Hm.</thinking>"} {
		expect(t, before+hermes, "")
	}
	expect(t, "Hm.</think>"+hermes, "", hermes)
}

func TestACallThatLostItsOpeningMarkIsAFlaw(t *testing.T) {
	list := "[" + named + ", " + named + "]"
	expect(t, named+"\n</tool_call>", "flaw")
	expect(t, " "+list, "flaw")
	expect(t, list, "", list)
	for _, text := range []string{swap(list, "get", "put"), "```json\n" + list + "\n```", list + " is the format.", `[{"name": "get"}]`} {
		expect(t, text, "")
	}
}

func TestProseDoesNotWait(t *testing.T) {
	s := Scanner{Offers: offers, Bare: true}
	for _, line := range []string{"{\"b", "\n<div", "\n[link]", "\ncall: me", "\nfunctions.php ", "\n<tool_call>" + swap(named, "get", "put") + strings.Repeat(" ", window)} {
		if s.Write([]byte(line)); s.Waiting() > 0 {
			t.Errorf("%q waits", line)
		}
	}
}

func split(text string, size int) string {
	tags, rest, _ := OpeningTags([]byte(text))
	if tags == nil {
		if tags, rest = ClosingTags([]byte(text)), []byte(text); tags == nil {
			return "none"
		}
	}
	s, reasoning, answer := Splitter{Tags: tags}, "", ""
	for len(rest) > 0 && answer == "" {
		piece := clip(rest, size)
		rest = rest[len(piece):]
		r, a := s.Write(piece, len(rest) == 0)
		reasoning, answer = reasoning+string(r), string(a)
	}
	return reasoning + "|" + answer + string(rest)
}

func TestReasoningMarks(t *testing.T) {
	cases := map[string]string{
		"<think>\n\n</think>\n\nYes": "|Yes", "</think>Yes": "|Yes", "<think>a </thi": "a </thi|", "a\n</think>\n\nYes": "a\n|Yes",
		"a<|close|>think<|sep|><|open|>response<|sep|>Yes":                                     "a|Yes",
		"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>Y": "a|Y",
		"End it with </think> and go on":                                                       "none", "Use `a</think>` here": "none", "```\n</think>\n```": "none", `{"a":"x</think>y"}`: "none",
		"Say <think>a</think>b": "none", "a</thinking>b": "none",
	}
	for _, tags := range reasoningTags {
		cases["\n"+tags.Open+"\na < b"+tags.Close+"\n\nYes, "+tags.Open] = "a < b|Yes, " + tags.Open
	}
	for text, want := range cases {
		for _, size := range []int{1, 3, len(text)} {
			if got := split(text, size); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", text, size, got, want)
			}
		}
	}
}

// mixture is pieces of samples, cut and joined at random.
func mixture(random *rand.Rand, pieces []string) (text string) {
	for range 1 + random.IntN(4) {
		piece := pieces[random.IntN(len(pieces))]
		if random.IntN(3) == 0 {
			piece = piece[:random.IntN(len(piece))]
		}
		text += piece + []string{"", "\n", " ", "\n```\n", "\nWords.\n", strings.Repeat("word ", 110)}[random.IntN(6)]
	}
	return text
}

func checkSplits(t *testing.T, text string, size int) {
	whole, pieces := scan(t, text, len(text)+1), scan(t, text, size)
	if show(whole) != show(pieces) || whole.Length != pieces.Length {
		t.Fatalf("%q: %q whole, but %q in pieces of %d", text, show(whole), show(pieces), size)
	}
	for _, call := range whole.Calls {
		if !offers(call.Name) || call.JSON != nil && !json.Valid(call.JSON) {
			t.Fatalf("%q gives the call %s %s", text, call.Name, call.JSON)
		}
	}
	if len(whole.Calls) > 0 && len(scan(t, text, size, text).Calls) > 0 && !strings.Contains(text, `\`) {
		t.Fatalf("%q runs although it was copied", text)
	}
	if split(text, size) != split(text, len(text)+1) {
		t.Fatalf("%q: its reasoning depends on the pieces", text)
	}
}

func TestSplittingChangesNothing(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{named, "<think>a</think>"}
	for _, sample := range samples() {
		pieces = append(pieces, sample[0], swap(sample[0], "get", "put"))
	}
	slices.Sort(pieces)
	for range 2000 {
		checkSplits(t, mixture(random, pieces), 1+random.IntN(40))
	}
}

func FuzzScanner(f *testing.F) {
	for _, sample := range samples() {
		f.Add("Words.\n"+sample[0], uint8(3))
	}
	f.Add("<think>a</think>"+named, uint8(1))
	f.Fuzz(func(t *testing.T, text string, size uint8) { checkSplits(t, text, int(size)+1) })
}

// BenchmarkHostile shows that the time for each byte does not grow with the text.
func BenchmarkHostile(b *testing.B) {
	for name, parts := range map[string][2]string{
		"prose": {"", "Some words, and\nmore. "}, "openers": {"", "<|\n"}, "unoffered": {"", swap(hermes, "get", "put") + "\n"},
		"value": {"<function=get><parameter=a>", "<"}, "nameless": {"", "<tool_call>{\"arguments\":\n"}, "lists": {"[get(a=[", "1,"},
	} {
		for _, size := range []int{1 << 16, 1 << 20} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				text := parts[0] + strings.Repeat(parts[1], size/len(parts[1]))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					scan(b, text, 16)
				}
			})
		}
	}
}
