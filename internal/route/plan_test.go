package route

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/translate"
)

// planFor plans a Chat request for seat a, whose fallbacks are the other seats, named b, c and so on.
func planFor(t *testing.T, seats []string, states map[string]SeatState, tools ...string) *walk {
	t.Helper()
	text, names := "models:\n", []string{}
	for i, keys := range seats {
		if !strings.Contains(keys, "api_base") {
			keys = `api_base: "http://127.0.0.1:1", ` + keys
		}
		names = append(names, string(rune('a'+i)))
		text += fmt.Sprintf("  - {name: %s, provider: local, %s}\n", names[i], keys)
	}
	cfg, err := config.Parse("config.yaml", []byte(text+"fallbacks: {a: ["+strings.Join(names[1:], ", ")+"]}"))
	if err != nil {
		t.Fatal(err)
	}
	r := &llm.Request{Model: "a", Messages: []llm.Message{{Parts: []llm.Part{{Text: rawjson.Str("Hello.")}}}}}
	r.Tools = toolsNamed(tools)
	plan, refusal := NewPlan(cfg, Facts{Request: r, Dialect: config.Chat, Kind: Main, Survey: translate.SurveyOf(r)}, Caller{Agent: cfg.Agent("")})
	if refusal != nil {
		t.Fatal(refusal)
	}
	w := &walk{Plan: plan}
	for _, c := range plan.Candidates {
		w.seats = append(w.seats, states[c.Seat.Name])
	}
	return w
}

func toolsNamed(names []string) (tools []llm.Tool) {
	for _, name := range names {
		tools = append(tools, llm.Tool{Name: rawjson.Quote(name)})
	}
	return tools
}

// visits walks a plan on which every seat fails, and lists the seats that it is told to try.
func visits(w *walk, loss func(*Candidate) Rung) string {
	var tried []string
	for c := Next(w.Plan, w.rungs, w.seats, w.now); c != nil; c = Next(w.Plan, w.rungs, w.seats, w.now) {
		if c.Skip.Reason != "" {
			w.rungs = append(w.rungs, c.Rung(c.Skip))
			continue
		}
		visit := c.Seat.Name
		if c.Trial {
			visit += "+trial"
		}
		if c.Last {
			visit += "+last"
		}
		tried, w.rungs = append(tried, visit), append(w.rungs, c.Rung(loss(c)))
	}
	return strings.Join(tried, " ")
}

func outage(*Candidate) Rung { return Rung{Reason: "http_500", Cause: llm.Unavailable, Dialled: true} }

func TestAHostToolsSeatIsKnownByItsFlagOrItsPort(t *testing.T) {
	for keys, skipped := range map[string]bool{
		`api_base: "http://127.0.0.1:3456"`:                    true,
		`api_base: "http://[::1]:6543/v1/"`:                    true,
		`api_base: "http://127.0.0.1:4200", host_tools: true`:  true,
		`api_base: "http://127.0.0.1:3456", host_tools: false`: false,
		`api_base: "http://127.0.0.1:4200"`:                    false,
		`api_base: "http://127.0.0.1:34567"`:                   false,
		`api_base: "http://127.0.0.1:8080/3456"`:               false,
	} {
		if got := visits(planFor(t, []string{keys}, nil, "ipython"), outage) == ""; got != skipped {
			t.Errorf("%s: skipped is %t", keys, got)
		}
	}
}

func TestTheOrderOfVisits(t *testing.T) {
	cooling, full, keyless := SeatState{CoolingUntil: time.Unix(1, 0)}, SeatState{Full: true}, SeatState{KeyProblem: "none"}
	for want, states := range map[string]map[string]SeatState{
		"a b c+last":      nil,
		"a b+last":        {"c": keyless},
		"b c+last":        {"a": cooling},
		"b+trial+last":    {"a": keyless, "b": cooling, "c": cooling},
		"b c+last a+last": {"a": full},
		"b+last":          {"a": cooling, "b": full, "c": cooling},
		"":                {"a": keyless, "b": keyless, "c": keyless},
	} {
		if got := visits(planFor(t, []string{"", "", ""}, states), outage); got != want {
			t.Errorf("%+v: got %q, want %q", states, got, want)
		}
	}
}

func TestACoolingSeatIsTriedIfTheRestFallToTheBudget(t *testing.T) {
	plan := planFor(t, []string{"", ""}, map[string]SeatState{"a": {CoolingUntil: time.Unix(1, 0)}})
	got := visits(plan, func(s *Candidate) Rung {
		if s.Seat.Name == "b" {
			return Rung{Reason: Budget}
		}
		return outage(s)
	})
	if got != "b+last a+trial+last" {
		t.Errorf("got %q", got)
	}
}

func TestAWaitForAFullSeatIsMadeOnce(t *testing.T) {
	plan := planFor(t, []string{"", ""}, map[string]SeatState{"a": {Full: true}, "b": {Full: true}})
	if got := visits(plan, func(*Candidate) Rung { return Rung{Reason: Busy} }); got != "a+last b+last" {
		t.Errorf("got %q", got)
	}
	if got := plan.Verdict(plan.rungs, "", "").Status; got != 429 {
		t.Errorf("the status is %d", got)
	}
}

func TestTheMostLastingReasonIsGiven(t *testing.T) {
	states := map[string]SeatState{"b": {Full: true}, "c": {Full: true}, "d": {Full: true}, "e": {Full: true, KeyProblem: "none"}}
	const small = "context_window: 10, "
	plan := planFor(t, []string{"private: true", small + "host_tools: true", small + "host_tools: true, private: true", small + "private: true", "private: true"}, states, "ipython")
	visits(plan, outage)
	if got, want := losses(plan.rungs, false), "[a✗http_500 · b✗private · c✗foreign_tools(ipython) · d✗context · e✗no_key]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASeatNoLargerThanOneThatOverflowedIsSkipped(t *testing.T) {
	plan := planFor(t, []string{"context_window: 9000", "context_window: 9000", "context_window: 9001", ""}, nil)
	if got := visits(plan, func(*Candidate) Rung { return Rung{Reason: "http_400", Cause: llm.TooLong, Dialled: true} }); got != "a c d+last" {
		t.Errorf("got %q", got)
	}
}

// Whatever the seats do, Next changes nothing, answers the same twice, and comes to an end.
func TestNextIsPureAndEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"", "context_window: 10", "context_window: 1029", "context_window: 10, trim_history: true", "trim_history: true", "host_tools: true"}
	states := []SeatState{{}, {Full: true}, {CoolingUntil: time.Unix(1, 0)}, {KeyProblem: "none"}}
	losses := []Rung{outage(nil), {Reason: Budget}, {Reason: Busy}, {Reason: "http_400", Cause: llm.TooLong, Dialled: true}}
	for range 300 {
		seats := make([]string, 1+random.IntN(4))
		for i := range seats {
			seats[i] = keys[random.IntN(len(keys))]
		}
		w := planFor(t, seats, nil)
		before := slices.Clone(w.Candidates)
		for {
			for i := range w.seats {
				w.seats[i] = states[random.IntN(len(states))]
			}
			c := Next(w.Plan, w.rungs, w.seats, w.now)
			if again := Next(w.Plan, w.rungs, w.seats, w.now); !reflect.DeepEqual(c, again) || !reflect.DeepEqual(before, w.Candidates) || len(w.rungs) > 4*len(seats) {
				t.Fatalf("%q after %s: %+v, then %+v", seats, fmt.Sprint(w.rungs), c, again)
			}
			if c == nil {
				break
			}
			loss := c.Skip
			if loss.Reason == "" {
				loss = losses[random.IntN(len(losses))]
			}
			w.rungs = append(w.rungs, c.Rung(loss))
		}
		if len(w.rungs) < len(seats) {
			t.Fatalf("%q: some seat had no turn in %+v", seats, w.rungs)
		}
	}
}

func TestARetryKeepsWhatALastResortAllowed(t *testing.T) {
	w := planFor(t, []string{"retry_secs: 30"}, nil)
	c := &w.Candidates[0]
	c.Skip = Rung{Reason: Context}
	w.rungs = []Rung{c.Rung(outage(c))}
	if again := Next(w.Plan, w.rungs, w.seats, w.now); again == nil || again.Skip.Reason != "" {
		t.Errorf("got %+v", again)
	}
}

func TestNeitherAResortNorARetryPassesAQuotasCeiling(t *testing.T) {
	cooling := map[string]SeatState{"a": {OverCeiling: "5h at 100%", CoolingUntil: time.Unix(1, 0)}}
	if got := visits(planFor(t, []string{""}, cooling), outage); got != "" {
		t.Errorf("while cooling: %q", got)
	}

	w := planFor(t, []string{"trim_history: true, context_window: 3000"}, map[string]SeatState{"a": {OverCeiling: "5h at 100%"}})
	for range 20 {
		words := []llm.Part{{Text: rawjson.Str(strings.Repeat("word ", 300))}}
		w.Request.Messages = append(w.Request.Messages, llm.Message{Role: llm.Assistant, Parts: words}, llm.Message{Role: llm.User, Parts: words})
	}
	c := &w.Candidates[0]
	c.Prompt, c.Skip = translate.SurveyOf(w.Request).Tokens, Rung{Reason: Context}
	if got := visits(w, outage); got != "" || w.rungs[len(w.rungs)-1].Reason != Quota {
		t.Errorf("trimmed: %q, %+v", got, w.rungs)
	}

	for resets, want := range map[time.Duration]string{time.Hour: "b", time.Millisecond: "a"} {
		w = planFor(t, []string{"retry_secs: 30", ""}, nil)
		w.seats[0] = SeatState{OverCeiling: "tokens at 100%", OverCeilingUntil: w.now.Add(resets)}
		w.rungs = []Rung{w.Candidates[0].Rung(outage(nil))}
		if got := Next(w.Plan, w.rungs, w.seats, w.now).Seat.Name; got != want {
			t.Errorf("with a reset in %s, the next seat is %s", resets, got)
		}
	}
}
