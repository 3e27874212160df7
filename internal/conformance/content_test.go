package conformance

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

const (
	awkward       = "naïve \"quotes\" \\ <b>&\n\ttab \u2028 😀 data: [DONE]"
	takesPDFs     = "quirks: {media: [image, image_url, document]}"
	png, pdf      = "iVBORw0KGgo+/w==", "JVBERi0xLjQK"
	strictSchema  = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}},"required":["z"],"additionalProperties":false}`
	messagesStart = `{"model":"main","max_tokens":2000,`
)

func TestTextAndSystemPromptArrive(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		p.seat.Play(si.Say(si.Text(awkward)))
		c := conversation(si.User(si.Text("one")), si.Assistant(si.Text("two")), si.User(si.Text(awkward)))
		c.System, c.MaxTokens = "Be "+awkward, 1234
		reply := p.askBothWays(c)
		same(t, "answer", reply.Text(), awkward)
		same(t, "dropped", dropped(reply), nil)
		seen := p.seat.Last()
		same(t, "turns", seen.Turns, c.Turns)
		same(t, "system", seen.System, c.System)
		same(t, "limit", seen.MaxTokens, 1234)
	})
}

func TestSameDialectPassesBytesBothWays(t *testing.T) {
	eachDialect(t, func(t *testing.T, d si.Dialect) {
		p, script := newPair(t, d, d), si.Say(si.Reasoning("hm", "s"), si.Text("a b"), si.Call("c1", "peek", `{"p":1}`))
		p.seat.Play(script)
		p.seat.Lenient()
		c := prompt("peek")
		c.Extra = map[string]any{"invented_tomorrow": json.RawMessage(`{"b":1e400,"a":"\ud800"}`)}
		for _, c := range []si.Conversation{c, streamed(c)} {
			same(t, "reply", string(p.ask(c).Raw), string(script.Bytes(d, c)))
			_, sent := d.Encode(c)
			same(t, "request", string(p.seat.Last().Body), string(sent))
		}
	})
}

func TestUnknownFieldIsNamedWhenDropped(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if c := prompt(); p.translates() {
			c.Extra = map[string]any{"invented_tomorrow": 1}
			same(t, "dropped", dropped(p.ask(c)), []string{"invented_tomorrow"})
		}
	})
}

func TestFilesArriveFromUsersAndTools(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		for _, file := range []si.Block{si.Image("image/png", png), si.Document("application/pdf", pdf)} {
			p.ask(conversation(si.User(si.Text("see"), file)))
			same(t, "the user's file", p.seat.Last().Blocks(file.Kind), []si.Block{file})

			c := prompt("peek")
			c.Turns = append(c.Turns, si.Assistant(si.Call("c1", "peek", "{}"), si.Call("c2", "peek", "{}")),
				si.User(si.Result("c1", "chart", file), si.Result("c2", "plain")))
			p.ask(c)
			seen := p.seat.Last()
			same(t, "the tool's file", seen.Blocks(file.Kind), []si.Block{file})
			same(t, "results", resultTexts(seen.Conversation), []string{"chart", "plain"})
		}
	}, takesPDFs)
}

func resultTexts(c si.Conversation) (texts []string) {
	for _, result := range c.Blocks(si.KindResult) {
		texts = append(texts, result.Text)
	}
	return texts
}

func TestSeatWithoutVisionIsSkippedForAnImageInAResult(t *testing.T) {
	eachPair(t, func(_ *testing.T, p *pair) {
		c := prompt("peek")
		c.Turns = append(c.Turns, si.Assistant(si.Call("c1", "peek", "{}")), si.User(si.Result("c1", "chart", si.Image("image/png", png))))
		p.cannotCarry(p.try(c), "image")
	}, "vision: false")
}

func (p *pair) cannotCarry(reply *si.Reply, what string) {
	p.t.Helper()
	same(p.t, "status", reply.Status, http.StatusBadRequest)
	holds(p.t, reply.Error, "main✗cannot_carry("+what+")")
	same(p.t, "requests to the seat", p.seat.Count(), 0)
}

func TestSeatWithoutDocumentsGetsTextOnesAndIsSkippedForAPDF(t *testing.T) {
	for _, client := range []si.Dialect{si.Messages, si.Responses, si.Gemini} {
		p := newPair(t, client, si.Chat)
		p.cannotCarry(p.try(conversation(si.User(si.Document("application/pdf", pdf)))), "document")
		p.ask(conversation(si.User(si.Document("text/plain", base64.StdEncoding.EncodeToString([]byte("alpha"))))))
		holds(t, p.seat.Last().Text(), "alpha")
	}
	p := newPair(t, si.Messages, si.Chat)
	p.askRaw(messagesStart + `"messages":[{"role":"user","content":[{"type":"document","source":{"type":"text","media_type":"text/plain","data":"beta"}}]}]}`)
	same(t, "text", p.seat.Last().Text(), "beta")
}

func TestLaterSystemMessageKeepsItsPlace(t *testing.T) {
	eachSeat(t, si.Messages, func(t *testing.T, p *pair) {
		reply := p.ask(conversation(si.User(si.Text("one")), si.Turn{Role: si.RoleSystem, Blocks: []si.Block{si.Text("plum")}},
			si.Assistant(si.Text("two")), si.User(si.Text("three"))))
		want, notes := "one plum two three", []string(nil)
		if d := p.seat.Dialect; d == si.Chat || d == si.Gemini {
			want, notes = "one [System message] plum two three", []string{"system_message(as user text)"}
		}
		same(t, "history", strings.Join(strings.Fields(p.seat.Last().Text()), " "), want)
		same(t, "system", p.seat.Last().System, "")
		same(t, "dropped", dropped(reply), notes)
	})
}

func TestStructuredOutputKeepsItsSchema(t *testing.T) {
	forms := map[si.Dialect]struct{ key, before, after string }{
		si.Messages:  {"output_config", `{"format":{"type":"json_schema","schema":`, `}}`},
		si.Chat:      {"response_format", `{"type":"json_schema","json_schema":{"name":"response","schema":`, `}}`},
		si.Responses: {"text", `{"format":{"type":"json_schema","name":"response","schema":`, `,"strict":false}}`},
		si.Gemini:    {"generationConfig", `{"responseMimeType":"application/json","responseJsonSchema":`, `}`},
	}
	schema := strings.Replace(strictSchema, `"maximum":9007199254740993`, `"enum":[9007199254740993]`, 1) // Anthropic takes no bounds
	eachPair(t, func(t *testing.T, p *pair) {
		p.seat.Play(si.Say(si.Text(`{"z": 1}`)))
		c, from, to := prompt(), forms[p.Dialect], forms[p.seat.Dialect]
		c.Extra = map[string]any{from.key: json.RawMessage(from.before + schema + from.after)}
		same(t, "answer", p.askBothWays(c).Text(), `{"z": 1}`)
		holds(t, p.seat.Last().Body, to.before[1:]+schema+to.after)
	})
}

func TestStopSequencesAreCarriedOrNamed(t *testing.T) {
	fields := map[si.Dialect]map[string]any{
		si.Messages: {"stop_sequences": []string{"HALT"}},
		si.Chat:     {"stop": "HALT"},
		si.Gemini:   {"generationConfig": map[string]any{"stopSequences": []string{"HALT"}}},
	}
	for client, extra := range fields {
		eachSeat(t, client, func(t *testing.T, p *pair) {
			c := prompt()
			c.Extra = extra
			if reply := p.ask(c); p.seat.Dialect == si.Responses {
				same(t, "dropped", dropped(reply), []string{"stop"})
			} else {
				holds(t, p.seat.Last().Body, `"HALT"`)
			}
		})
	}
}

func TestStopReasonsKeepTheirMeaning(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		for _, stop := range []si.Stop{si.StopEnd, si.StopLength, si.StopRefusal} {
			for _, blocks := range [][]si.Block{{si.Text("some words")}, nil} {
				p.seat.Play(si.Answer{Blocks: blocks, Stop: stop}.Script())
				same(t, "stop", p.askBothWays(prompt()).Stop, stop)
			}
		}
	})
}

func TestUsageComesInTheClientsTerms(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		usage := si.Usage{Input: 10, CacheWrite: 1000, CacheRead: 500, Output: 20, Reasoning: 5}
		p.seat.Play(si.Answer{Blocks: []si.Block{si.Text("ok")}, Usage: usage}.Script())
		if p.Dialect == si.Gemini || p.seat.Dialect == si.Gemini {
			usage.Input, usage.CacheWrite = 1010, 0
		}
		if p.Dialect == si.Messages || p.seat.Dialect == si.Messages {
			usage.Reasoning = 0
		}
		same(t, "usage", p.askBothWays(prompt()).Usage, usage)
	})
}

func TestMissingUsageIsEstimatedInTranslation(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if p.translates() {
			p.seat.Play(si.Answer{Blocks: []si.Block{si.Text(strings.Repeat("abc ", 10))}, NoUsage: true}.Script())
			same(t, "usage", p.askBothWays(si.Prompt("main", strings.Repeat("abc ", 100))).Usage, si.Usage{Input: 104, Output: 10})
		}
	})
}

func TestVendorHeldStateReachesNoOtherDialect(t *testing.T) {
	for field, client := range map[string]si.Dialect{
		"previous_response_id": si.Responses, "conversation": si.Responses, "thread": si.Messages, "cachedContent": si.Gemini, "continuationToken": si.Gemini,
	} {
		p, c := newPair(t, client, si.Chat), prompt()
		c.Extra = map[string]any{field: "abcd"}
		p.cannotCarry(p.try(c), field)
	}
}

func TestCountingAsksOnlyASeatOfTheSameDialect(t *testing.T) {
	text := strings.Repeat("abc ", 100)
	for client, c := range map[si.Dialect]struct{ path, body, field string }{
		si.Messages: {"/v1/messages/count_tokens", `{"model":"main","messages":[{"role":"user","content":"` + text + `"}]}`, "input_tokens"},
		si.Gemini:   {"/v1beta/models/main:countTokens", `{"contents":[{"parts":[{"text":"` + text + `"}]}]}`, "totalTokens"},
	} {
		eachSeat(t, client, func(t *testing.T, p *pair) {
			reply := p.post(c.path, c.body)
			got := []any{at(t, reply.Raw, c.field), reply.Header.Get("X-Sanctum-Estimated"), p.seat.Count()}
			if p.translates() {
				same(t, "count, mark and requests", got, []any{104.0, "1", 0})
			} else {
				same(t, "count, mark and requests", got, []any{float64(si.DefaultInput), "", 1})
			}
		})
	}
}

func TestEmbeddingsReachOnlyOpenAIsDialects(t *testing.T) {
	eachSeat(t, si.Chat, func(t *testing.T, p *pair) {
		reply := p.post("/v1/embeddings", `{"model":"main","input":["a","bcd"]}`)
		if d := p.seat.Dialect; d == si.Messages || d == si.Gemini {
			p.cannotCarry(reply, "embeddings")
			return
		}
		same(t, "vector", at(t, reply.Raw, "data", 1, "embedding"), any([]any{3.0, 1.0, 0.5}))
	})
}
