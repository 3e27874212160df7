package reply

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/standin"
)

func TestHeldContentDoesNotCommitNorDoesTheBanner(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		tr.in.Banner = "B"
		body := tr.says(standin.Text("one two three"))
		for _, stage := range []Stage{holdAll(), holding(is(llm.Delta, llm.Text), is(llm.End, llm.Text))} {
			r, failure := tr.open(strings.NewReader(strings.Split(body, "three")[0]), stage)
			equal(t, failure != nil, true)
			equal(t, r.Progress() > 0, tr.seatStream)
		}
	})
}

func TestContentFlowsAsItComes(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		if body := tr.says(standin.Text("one two three")); tr.stream && tr.seatStream {
			sent, _ := tr.run(strings.Split(body, "three")[0])
			count(t, sent, "two ", 1)
		}
	})
}

func TestAnEndingThatWasReadBeforeCommitIsWithheld(t *testing.T) {
	const call = `"role":"assistant","tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]`
	for _, client := range standin.Dialects() {
		tr := trip{seat: standin.Chat, client: client, seatStream: true, stream: true}
		sent, failure := tr.run(frames(chatChunk(call, "tool_calls"), `{"error":{"message":"no"}}`))
		equal(t, sent, "")
		equal(t, failure != nil, true)

		sent, _ = tr.run(frames(chatChunk(call, ""), chatChunk("", "tool_calls"), `{"error":{"message":"no"}}`))
		for _, closing := range []string{`"finish_reason":"tool_calls"`, "content_block_stop", "output_item.done", "functionCall"} {
			count(t, sent, closing, 0)
		}
	}
}

func TestReasoningIsSealedForItsOwnSeat(t *testing.T) {
	tr := trip{seat: standin.Messages, client: standin.Responses}
	tr.in.Terms = termsOf(t, `{"model":"m","input":"a"}`)
	seal := rawjson.Str(tr.judged(t, tr.says(standin.Reasoning("hm", "c2ln"), standin.Text("a"))).Blocks[0].Signature)
	proof, own := llm.Unseal(llm.IssuerOf("main"), seal)
	equal(t, own, true)
	count(t, string(proof), "c2ln", 1)
}

func TestCallsGetTheClientsNamesAndFreshIDs(t *testing.T) {
	const request = `{"model":"m","tools":[{"type":"namespace","name":"goals","tools":[{"type":"function","name":"set"}]},{"type":"custom","name":"patch"}],"input":[` +
		`{"role":"user","content":"a"},{"type":"function_call","call_id":"old","name":"patch","arguments":"{}"},{"type":"function_call_output","call_id":"old","output":"b"}]}`
	tr := trip{seat: standin.Chat, client: standin.Responses}
	restored := func(calls ...standin.Block) (shown string) {
		tr.in.Terms = termsOf(t, request)
		r, failure := tr.open(strings.NewReader(tr.says(calls...)))
		if failure != nil {
			return failure.Error()
		}
		for _, b := range r.Blocks().Blocks {
			shown += fmt.Sprintf("%s %s/%s %s;", b.Call.ID, b.Call.Namespace, b.Call.Name, b.Text)
		}
		return regexp.MustCompile(`call_\w+`).ReplaceAllString(shown, "new")
	}
	equal(t, restored(standin.Call("c", "goals__set", "{}"), standin.Call("c", "patch", `{"why":"x","input":"a"}`), standin.Call("old", "patch", `{"text":"b"}`),
		standin.Call("", "goals__set", "{}")), "c goals/set {};new /patch a;new /patch b;new goals/set {};")
	equal(t, restored(standin.Call("d", "patch", `{"input":1}`)), "bad_reply: a call of a free-text tool holds no text")
	equal(t, restored(standin.Call("e", "set", "{}")), "e /set {};")
}

func TestABlockThatCannotBeTranslatedIsNotedOrFailsTheAnswer(t *testing.T) {
	tr := trip{seat: standin.Messages, client: standin.Chat}
	for rest, fails := range map[string]bool{`,{"type":"text","text":"a"}`: false, "": true} {
		r, failure := tr.open(strings.NewReader(`{"content":[{"type":"novel"}` + rest + `],"stop_reason":"end_turn"}`))
		equal(t, failure != nil, fails)
		equal(t, fmt.Sprint(r.Dropped), "[reply_block]")
	}
}

func TestAForcedToolKeepsFallbackOpenUntilItsCall(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		tr.in.ForcesCall = true
		_, failure := tr.open(strings.NewReader(tr.says(standin.Text("no call"))))
		equal(t, fmt.Sprint(failure), llm.ReasonNoToolCall)
		equal(t, show(tr.judged(t, tr.says(standin.Text("a b"), standin.Call("c", "f", "{}")))), "|a b|f{}|calls")
	})
}

// endless repeats a frame, one to a read.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestWhatWaitsIsBounded(t *testing.T) {
	for _, client := range []standin.Dialect{standin.Chat, standin.Messages} {
		tr := trip{seat: standin.Chat, client: client, seatStream: true, stream: true}
		_, failure := tr.open(io.LimitReader(endless(frames(chatChunk(`"content":"`+strings.Repeat("a", 300)+`"`, ""))), 64<<20), holdAll())
		count(t, failure.Detail, "32 MiB", 1)
	}
}

func TestAFloodOfCommentsEnds(t *testing.T) {
	_, failure := trip{seat: standin.Chat, client: standin.Messages, seatStream: true}.open(endless(strings.Repeat(":\n\n", 300)))
	equal(t, failure.Reason, llm.ReasonBadReply)
}

// flowing returns a function that relays one more delta of an endless text.
func flowing(tb testing.TB, tr trip, stages ...Stage) func() {
	body := strings.ReplaceAll(tr.says(standin.Text("one two three")), "\r", "")
	at := strings.Index(body, "two")
	from, to := strings.LastIndex(body[:at], "\n\n")+2, at+strings.Index(body[at:], "\n\n")+2
	r, failure := tr.open(io.MultiReader(strings.NewReader(body[:from]), endless(body[from:to])), stages...)
	var w rawjson.Writer
	stream := dialect.Named(string(tr.client)).NewStreamWriter(&w, llm.Head{WantsUsage: true})
	return func() {
		w.Reset()
		if r.WriteTo(stream); failure != nil || len(w.Buf) == 0 {
			tb.Fatal("nothing flows: ", failure)
		}
		failure = r.Next()
	}
}

func TestAFlowingDeltaAllocatesNothing(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		for _, tr.in.Banner = range []string{"", "B"} {
			if tr.stream && tr.seatStream {
				equal(t, testing.AllocsPerRun(300, flowing(t, tr)), 0)
			}
		}
	})
}

func BenchmarkDelta(b *testing.B) {
	for _, more := range []int{0, 10} {
		b.Run(fmt.Sprint(more, " more stages"), func(b *testing.B) {
			var stages []Stage
			for range more {
				stages = append(stages, allAnswers{})
			}
			relay := flowing(b, same(standin.Messages, true), stages...)
			for b.Loop() {
				relay()
			}
		})
	}
}

// FuzzEdits checks that whatever a seat sends, an untouched reply passes as it came and an edited one is still JSON.
func FuzzEdits(f *testing.F) {
	for i, d := range standin.Dialects() {
		for _, stream := range []bool{false, true} {
			f.Add(uint8(i), stream, same(d, stream).says(standin.Reasoning("hm", "c2ln"), standin.Text("one two @x"), standin.Call("c", "f", "{}")))
		}
	}
	f.Fuzz(func(t *testing.T, i uint8, stream bool, body string) {
		tr := same(standin.Dialects()[i%4], stream)
		sent, failure := tr.run(body, holdAll())
		if failure != nil {
			return
		}
		if plain, _ := tr.run(body); plain != sent || !stream && sent != body {
			t.Fatalf("holding changed it:\n%s\n%s", plain, sent)
		}
		tr.in.Banner = "B"
		sent, failure = tr.run(body, replacing("w", "v"), changeCall("h", ""), tailToCalls())
		if _, err := new(rawjson.Doc).Parse([]byte(sent)); failure == nil && !stream && err != nil {
			t.Fatalf("%v: %s", err, sent)
		}
	})
}
