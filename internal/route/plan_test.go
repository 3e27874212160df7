package route

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// planFor plans a Chat request for seat a, whose fallbacks are the other seats, named b, c and so on.
func planFor(t *testing.T, seats []string, states map[string]SeatState, tools ...string) *Plan {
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
	state := func(target config.Target) SeatState { return states[target.Seat.Name] }
	plan, refusal := NewPlan(cfg, FactsOf(RequestFor("a", tools), config.Chat, ""), Caller{Agent: cfg.Agent("")}, state, &Record{})
	if refusal != nil {
		t.Fatal(refusal)
	}
	return plan
}

// visits walks a plan on which every seat fails, and lists the seats that it is told to try.
func visits(p *Plan, loss func(*Step) Rung) string {
	var tried []string
	for step := p.Next(); step != nil; step = p.Next() {
		visit := step.Seat.Name
		if step.Trial {
			visit += "+trial"
		}
		if step.Last {
			visit += "+last"
		}
		tried = append(tried, visit)
		p.Lose(step, loss(step))
	}
	return strings.Join(tried, " ")
}

func outage(*Step) Rung { return Rung{Reason: "http_500", Cause: llm.Unavailable, Dialled: true} }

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
		if got := planFor(t, []string{keys}, nil, "ipython").Next() == nil; got != skipped {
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
	got := visits(plan, func(s *Step) Rung {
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
	if got := visits(plan, func(*Step) Rung { return Rung{Reason: Busy} }); got != "a+last b+last" {
		t.Errorf("got %q", got)
	}
	if got := plan.Verdict("").Status; got != 429 {
		t.Errorf("the status is %d", got)
	}
}

func TestTheMostLastingReasonIsGiven(t *testing.T) {
	states := map[string]SeatState{"b": {Full: true}, "c": {Full: true}, "d": {Full: true}, "e": {Full: true, KeyProblem: "none"}}
	const small = "context_window: 10, "
	plan := planFor(t, []string{"private: true", small + "host_tools: true", small + "host_tools: true, private: true", small + "private: true", "private: true"}, states, "ipython")
	visits(plan, outage)
	if got, want := losses(plan.Record.Rungs), "[a✗http_500 · b✗private · c✗foreign_tools(ipython) · d✗context · e✗no_key]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
