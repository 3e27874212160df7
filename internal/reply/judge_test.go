package reply

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/standin"
	"proxyd/internal/translate"
)

const (
	peekSchema = `{"type":"object","required":["path"],"properties":{"path":{"type":"string"},"lines":{"type":"integer"}}}`
	peekJSON   = `{"name":"peek","arguments":{"path":"7","lines":3}}`
	peekMarkup = "<tool_call>\n<function=peek>\n<parameter=path>\n7\n</parameter>\n<parameter=lines>\n3\n</parameter>\n</function>\n</tool_call>"
	peeked     = `peek{"path":"7","lines":3}`
	peekTools  = `"tools":[{"type":"function","function":{"name":"peek","parameters":` + peekSchema + `}}],`
	peekFormat = `"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":` + peekSchema + `}},`
)

// asking is the input for a Chat request with the fields and the prompt, at a seat that mends.
func asking(t testing.TB, fields, prompt string) Input {
	root, err := new(rawjson.Doc).Parse(fmt.Appendf(nil, `{%s"model":"m","messages":[{"role":"user","content":%s}]}`, fields, rawjson.Quoted(prompt)))
	r, chat := &llm.Request{Root: root}, dialect.Named("chat")
	if err != nil || chat.ParseRequest(r) != nil {
		t.Fatal("not a request: ", fields)
	}
	_, terms := (&translate.Job{Request: r, Seat: chat, Fit: &llm.Fit{Model: "m", Quirks: &llm.Quirks{}}, Nonce: "n"}).Forward(chat)
	return Input{Terms: terms, Judging: Judging{Mend: config.MendOn, Fresh: true, Request: r, Caches: new(Caches)}}
}

// writes is a Chat stream of the text in pieces of so many characters.
func writes(text string, size int, finish string) string {
	var chunks []string
	for runes := []rune(text); len(runes) > 0; runes = runes[min(size, len(runes)):] {
		chunks = append(chunks, chatChunk(`"content":`+string(rawjson.Quoted(string(runes[:min(size, len(runes))]))), ""))
	}
	return frames(append(chunks, chatChunk("", finish), "[DONE]")...)
}

func callsWith(name, arguments string) string {
	return frames(chatChunk(fmt.Sprintf(`"tool_calls":[{"index":0,"id":"c","function":{"name":%q,"arguments":%q}}]`, name, arguments), ""), chatChunk("", "tool_calls"), "[DONE]")
}

// verdict tells what becomes of a Chat stream: its failure, or its blocks with the mends and doubts.
func verdict(in Input, stream bool, body string) string {
	r, failure := trip{seat: standin.Chat, client: standin.Messages, seatStream: true, stream: stream, in: in}.open(strings.NewReader(body))
	defer r.Close()
	for failure == nil && !r.Ended() {
		failure = r.Next()
	}
	if failure != nil {
		return fmt.Sprintf("%s %s, passable %t", failure.Reason, failure.Cause, failure.Passable)
	}
	var shown string
	for _, block := range r.Blocks().Blocks {
		if block.Block == llm.Call {
			shown += block.Call.Name.String()
		}
		shown += block.Text.String() + "|"
	}
	return fmt.Sprint(shown, r.Mended, r.Doubts)
}

func TestMendsReachEveryClient(t *testing.T) {
	tools, format := asking(t, peekTools, "Hello."), asking(t, peekFormat, "Hello.")
	eachTrip(t, func(t *testing.T, tr trip) {
		check := func(want string, blocks ...standin.Block) {
			t.Helper()
			equal(t, show(tr.judged(t, tr.says(blocks...))), want)
		}
		calls, end := show(tr.judged(t, tr.says(standin.Call("c", "f", "{}"))))[len("||f{}"):], show(tr.judged(t, tr.says(standin.Text("a"))))[len("|a|"):]
		tr.in = tools
		check("||"+peeked+calls, standin.Text(peekMarkup))
		check("Hm, so.|Let me look.\n|"+peeked+peeked+calls, standin.Text("<think>Hm, so.</think>\n\nLet me look.\n"+peekMarkup+"\n"+peekMarkup))
		check("Hm, so.||"+peeked+calls, standin.Text("<think>Hm, so.</think>\n"+peekMarkup))
		check("Hm, so.|Yes, it is.|"+end, standin.Text("<think>Hm, so.</think> Yes, it is."))
		check("|Wait.|"+peeked+peeked+calls, standin.Text("Wait."), standin.Call("c", "Pe_ek", `{"path":"7","lines":"3"}`), standin.Call("d", "peek", peeked[4:]))
		tr.in = format
		check(`|{"path": "a b"}|`+end, standin.Text("```json\n{\"path\": \"a b\"}\n```"))
	})
}

func TestAMendedCallHasItsToolsForm(t *testing.T) {
	tr := same(standin.Chat, false)
	tr.in = asking(t, `"tools":[{"type":"custom","custom":{"name":"patch"}}],`, "Hello.")
	sent, _ := tr.run(tr.says(standin.Text("<function=patch><parameter=input>a</parameter></function>")))
	count(t, sent, `"custom":{"name":"patch","input":"a"}`, 1)
}

func TestVerdicts(t *testing.T) {
	type change func(*Input)
	var (
		fallback change = func(in *Input) { in.HasFallback = true }
		full     change = func(in *Input) { in.Mend = config.MendFull }
		off      change = func(in *Input) { in.Mend = config.MendOff }
		bridge   change = func(in *Input) { in.Bridge = true }
		inLoop   change = func(in *Input) { in.Fresh = false }
		atEnd    change = func(in *Input) { in.CommitAtEnd = true }
	)
	asks := func(fields, prompt string) change { return func(in *Input) { *in = asking(t, fields, prompt) } }
	says := func(text string) string { return writes(text, 3+len(text)/100, "stop") }
	const never, passable = " fumbled, passable false", " fumbled, passable true"
	again, grid := strings.Repeat("Let me check that again.\n```\nls\n```\n", 600), "```\n"+strings.Repeat("0, 0,\n", 9000)+"```"
	thought, limit := frames(chatChunk(`"reasoning_content":"Hm"`, "stop"), "[DONE]"), "You've hit your limit · resets 4pm (UTC)"
	spoken := frames(chatChunk(`"content":"On it."`, "")) + callsWith("make", "{}")
	for name, c := range map[string]struct {
		body, want string
		changes    []change
	}{
		"markup, at the limit":    {writes(peekMarkup, 5, "length"), "text_call" + never, nil},
		"markup, then a story":    {says(peekMarkup + "\nIt is empty."), "text_call" + never, nil},
		"markup, misspelt":        {says(strings.Replace(peekMarkup, "peek", "Peek", 1)), peeked + "|[tool_name text_call] []", nil},
		"markup, copied":          {says("So:\n" + peekMarkup), "So:\n" + peekMarkup + "|[] []", []change{asks(peekTools, peekMarkup)}},
		"markup, no tools":        {says(peekMarkup), peekMarkup + "|[] []", []change{asks("", "")}},
		"markup, choice none":     {says(peekMarkup), peekMarkup + "|[] []", []change{asks(peekTools+`"tool_choice":"none",`, "")}},
		"markup, from a bridge":   {says(peekMarkup), peekMarkup + "|[] []", []change{bridge}},
		"markup, in a compaction": {says(peekMarkup), peekMarkup + "|[] []", []change{func(in *Input) { in.Retells = true }}},
		"markup, and a real call": {strings.Split(says(peekMarkup), frames(chatChunk("", "stop")))[0] + callsWith("peek", peeked[4:]), peekMarkup + "|" + peeked + "|[] []", nil},
		"markup, forced":          {says(peekMarkup), peeked + "|[text_call] []", []change{asks(peekTools+`"tool_choice":"required",`, "")}},
		"bare JSON":               {says(peekJSON), "text_call" + never, nil},
		"bare JSON, full":         {says(peekJSON), peeked + "|[text_call] []", []change{full}},

		"tags that were asked for": {says("<thinking>a</thinking>b"), "<thinking>a</thinking>b|[] []", []change{asks("", "Use <thinking> tags.")}},
		"closing tag, flowing":     {says("Hm.\n</think>\nYes"), "Hm.\n</think>\nYes|[] []", nil},
		"closing tag, held":        {says("Hm.\n</think>\nYes"), "Hm.\n|Yes|[think_tags] []", []change{atEnd}},
		"closing tag, then a call": {says("Hm.</think>" + peekMarkup), "Hm.</think>|" + peeked + "|[text_call] []", nil},
		"closing tag, forced":      {says("Hm.</think>" + peekMarkup), "Hm.|" + peeked + "|[think_tags text_call] []", []change{asks(peekTools+`"tool_choice":"required",`, "")}},
		"closing tag, output":      {says(`Hm.</think>{"path":"a"}`), `Hm.|{"path":"a"}|[think_tags] []`, []change{asks(peekFormat, ""), full}},

		"encoded twice":       {callsWith("peek", fmt.Sprintf("%q", peeked[4:])), peeked + "|[arguments] []", nil},
		"spare braces":        {callsWith("peek", "{}"+peeked[4:]), peeked + "|[arguments] []", nil},
		"two objects":         {callsWith("peek", peeked[4:]+peeked[4:]), "bad_reply unavailable, passable false", nil},
		"bad arguments":       {callsWith("peek", "{}"), "peek{}|[] [bad_arguments]", []change{fallback}},
		"bad arguments, full": {callsWith("peek", "{}"), "bad_arguments" + passable, []change{fallback, full}},
		"bad arguments, off":  {callsWith("peek", "{}"), "peek{}|[] []", []change{fallback, off}},

		"guessed tool":                {callsWith("make", "{}"), "bad_reply" + passable, []change{fallback}},
		"guessed tool, last seat":     {callsWith("make", "{}"), "make{}|[] [bad_reply]", nil},
		"guessed tool, committed":     {spoken, "On it.|make{}|[] [bad_reply]", []change{fallback}},
		"guessed tool, commit at end": {spoken, "bad_reply" + passable, []change{fallback, atEnd}},
		"guessed tool, bridge":        {callsWith("make", "{}"), "bad_reply" + never, []change{bridge}},
		"call under none":             {callsWith("peek", "{}"), "bad_reply" + passable, []change{asks(peekTools+`"tool_choice":"none",`, ""), fallback}},

		"loop":           {says(again), "loop" + never, nil},
		"loop, off":      {says(again), again + "|[] []", []change{off}},
		"loop, short":    {says(again[:15000]), again[:15000] + "|[] []", nil},
		"loop, the seat": {writes("so so", 5, "repetition"), "loop" + never, nil},
		"grid":           {says(grid), grid + "|[] []", nil},

		"silence":                 {says(""), "empty" + never, nil},
		"silence, off":            {says(""), "empty" + passable, []change{off, fallback}},
		"silence, off, last seat": {says(""), "[] [empty]", []change{off}},
		"silence, after a result": {says(""), "[] [empty]", []change{inLoop, fallback}},
		"reasoning alone":         {thought, "empty" + never, []change{inLoop}},
		"reasoning, no tools":     {thought, "Hm|[] [empty]", []change{asks("", "")}},

		"prose for a schema":       {says("Sure."), "Sure.|[] [bad_output]", []change{asks(peekFormat, ""), fallback}},
		"prose for a schema, full": {says("Sure."), "bad_output" + passable, []change{asks(peekFormat, ""), fallback, full}},
		"wrong output":             {says("```\n{}\n```"), "{}|[fenced_output] [bad_output]", []change{asks(peekFormat, "")}},
		"output at the limit":      {writes("{", 1, "length"), "{|[] []", []change{asks(peekFormat, ""), fallback, full}},

		"notice":           {says(limit), "http_429 rate_limited, passable false", []change{bridge, off}},
		"notice, of error": {says(`API Error: 529 {"error":{"message":"Overloaded"}}`), "http_529 unavailable, passable false", []change{bridge, off}},
		"notice, asked":    {says(limit), limit + "|[] []", []change{asks("", "Say: "+limit), bridge}},
		"notice, no CLI":   {says(limit), limit + "|[] []", nil},
		"about a limit":    {says("You've hit your limit of three."), "You've hit your limit of three.|[] []", []change{bridge}},
		"about an error":   {says("API Error: 529 means overload."), "API Error: 529 means overload.|[] []", []change{bridge}},

		"unread prompt": {says("Yes"), "Yes|[] [unread_prompt]", []change{func(in *Input) { in.PromptTokens = 8001 }}},
		"unknown stop":  {writes("Yes", 3, "tired"), "Yes|[] [unknown_stop]", nil},
	} {
		t.Run(name, func(t *testing.T) {
			in := asking(t, peekTools, "Hello.")
			for _, apply := range c.changes {
				apply(&in)
			}
			equal(t, verdict(in, true, c.body), c.want)
		})
	}
}

func TestOrdinaryTextPassesByteForByte(t *testing.T) {
	starts := []string{
		"", "", "# ", "- ", "> ", "    ", "1. ", "| a |", "<div>", "<b>peek</b>", "[peek](x)", "[1, 2]", "{", `{"name": "Ann"}`, "call: ", "functions.", "<", "[", "]",
		"<|im_start|>", "<thing>", "peek(path=1)", "</p>", "to=", "\t", "◁", "<tool_call> is a tag ", "`<think>` ",
	}
	words := strings.Fields(`the peek tool <tool_call> </tool_call> <think> <function=peek> "name": { } [ ] \ \n é 世界 😀 a<b && x[i] ~~ call 42`)
	random := rand.New(rand.NewPCG(12, 9))
	in := asking(t, peekTools, "Hello.")
	in.Mend = config.MendFull
	for range 300 {
		text := ""
		for range 1 + random.IntN(12) {
			text += starts[random.IntN(len(starts))] + "so"
			for range random.IntN(8) {
				text += " " + words[random.IntN(len(words))]
			}
			text += []string{"\n", "\n\n", "\r\n", "\n```xml\n" + peekMarkup + "\n```\n", "\n~~~\n" + peekJSON + "\n~~~\n"}[random.IntN(5)]
		}
		tr := same(standin.Dialects()[random.IntN(4)], random.IntN(3) > 0)
		body := tr.says(standin.Text(text))
		if tr.seat == standin.Chat && tr.stream {
			body = writes(text, 1+random.IntN(20), "stop")
		}
		tr.in, tr.in.Bridge, tr.in.CommitAtEnd = in, random.IntN(9) == 0, random.IntN(5) == 0
		if sent, failure := tr.run(body); sent != body {
			t.Fatalf("%q came as %q, %v", text, sent, failure)
		}
	}
}

func TestAJudgedDeltaFlowsAndAllocatesNothing(t *testing.T) {
	tr := same(standin.Chat, true)
	tr.in = asking(t, peekTools, "Hello.")
	for _, first := range []string{"So", "<think>"} {
		count := 0
		body := io.MultiReader(strings.NewReader(frames(chatChunk(`"content":"`+first+`"`, ""))), endless(frames(chatChunk(`"content":"a\n"`, ""))))
		r, failure := tr.open(body)
		var w rawjson.Writer
		stream := dialect.Named("chat").NewStreamWriter(&w, llm.Head{WantsUsage: true})
		allocations := testing.AllocsPerRun(1000, func() {
			w.Reset()
			if r.WriteTo(stream); failure == nil && len(w.Buf) > 0 {
				count++
			}
			failure = r.Next()
		})
		if equal(t, count, 1001); first == "So" { // the writer parses each frame that it edits
			equal(t, allocations, 0)
		}
		r.Close()
	}
}

func TestAnUnstreamedAnswerFromAStreamHoldsAboutItsText(t *testing.T) {
	const size = 20_000
	r, failure := trip{seat: standin.Chat, client: standin.Chat, seatStream: true}.open(strings.NewReader(writes(strings.Repeat("a", size), 1, "stop")))
	if held := r.Held(); failure != nil || held < size || held > size+64<<10 {
		t.Errorf("it holds %d bytes, %v", held, failure)
	}
	r.Close()
	equal(t, r.Held(), 0)
}

func TestABlankBlockStillPartsTwoTexts(t *testing.T) {
	for _, stream := range []bool{false, true} {
		tr := trip{seat: standin.Messages, client: standin.Chat, seatStream: stream, stream: stream}
		equal(t, tr.judged(t, tr.says(standin.Text("One."), standin.Text("\n\n"), standin.Text("Two."))).Text(), "One.\n\nTwo.")
	}
}

func TestAMendedCallGivesAStopReasonWhereTheSeatGaveNone(t *testing.T) {
	tr := same(standin.Chat, true)
	tr.in = asking(t, peekTools, "Hello.")
	sent, _ := tr.run(writes(peekMarkup, 9, ""))
	count(t, sent, `"finish_reason":"tool_calls"`, 1)
}

func TestAStopReasonThatReportsAFailureIsOneInEveryDialect(t *testing.T) {
	for seat, body := range map[standin.Dialect]string{
		standin.Chat: writes("Half", 9, "network_error"),
		standin.Messages: frames(`{"type":"message_start","message":{"content":[{"type":"text","text":"Half"}]}}`,
			`{"type":"message_delta","delta":{"stop_reason":"network_error"}}`, `{"type":"message_stop"}`),
		standin.Gemini:    frames(`{"candidates":[{"content":{"parts":[{"text":"Half"}]},"finishReason":"error"}]}`),
		standin.Responses: frames(`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"error"},"output":[]}}`),
	} {
		r, failure := trip{seat: seat, client: standin.Chat, seatStream: true}.open(strings.NewReader(body))
		if r.Close(); failure == nil || failure.Detail != "the seat finished with an error" {
			t.Errorf("%s: got %+v", seat, failure)
		}
	}
}

func TestBlocksInsideTheFirstEventAreEditedThere(t *testing.T) {
	tr := same(standin.Messages, true)
	tr.in, tr.in.Banner = asking(t, peekTools, "Hello."), "B"
	sent, _ := tr.run(frames(`{"type":"message_start","message":{"content":[{"type":"tool_use","id":"c","name":"Peek","input":{"path":"a"}}],"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`))
	equal(t, sent, frames(`{"type":"message_start","message":{"content":[{"type":"text","text":"B"},{"type":"tool_use","id":"c","name":"peek","input":{"path":"a"}}],"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`))
}

// BenchmarkTakingFromATurn is what judging takes from a request of 400 KB with 30 tools.
func BenchmarkTakingFromATurn(b *testing.B) {
	in, chat := asking(b, "", "Hello."), dialect.Named("chat")
	r := in.Request
	for i := range 30 {
		r.Tools = append(r.Tools, llm.Tool{Name: fmt.Append(nil, "Tool", i), Schema: fmt.Appendf(nil, `{"title":"%700d"}`, i)})
	}
	for i := range 100 {
		r.Messages = append(r.Messages, llm.Message{Parts: []llm.Part{{Text: rawjson.Quote(strings.Repeat(fmt.Sprintf("\tif a[%d] < b { return \"some words\" }\n", i), 90))}}})
	}
	job := translate.Job{Request: &llm.Request{Root: r.Root, Tools: r.Tools}, Seat: chat, Fit: &llm.Fit{Model: "m", Quirks: &llm.Quirks{}}}
	b.Run("tools", func(b *testing.B) {
		for b.Loop() {
			job.Forward(chat)
		}
	})
	for _, name := range []string{"history, again", "history, new"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "history, new" {
					in.Caches = new(Caches)
				}
				(&Reply{in: in}).takeQuoted()
			}
		})
	}
}
