package route

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"proxyd/internal/config"
)

// Outline is what a client has to be told of a model before it starts.
type Outline struct {
	// Names lists all that the agent may ask for. Those with a * are patterns.
	Names []string `json:"names"`
	// Known is false if no seat serves the model. The rest is then of all the seats.
	Known bool `json:"known"`
	// Window is the smallest among the seats that the name resolves to, or 0 if that is unknown or the client knows better.
	Window int64 `json:"context_window"`
	// UsesLogin is set if some seat is sent the client's own credential, and UsesChatGPT if that is a ChatGPT login.
	UsesLogin     bool `json:"uses_login"`
	UsesChatGPT   bool `json:"uses_chatgpt"`
	OnlyAnthropic bool `json:"only_anthropic"`
}

// OutlineOf describes a model to a client of the dialect.
func OutlineOf(cfg *config.Config, agent *config.Agent, model, dialect string) Outline {
	o, seats := Outline{Names: NamesFor(cfg, agent), OnlyAnthropic: true}, cfg.Seats
	if ladder, known := cfg.Resolve(model); known {
		o.Known, seats = true, nil
		for _, rung := range slices.Concat(ladder.Steps...) {
			seats = append(seats, rung.Seat)
		}
		for _, member := range ladder.Steps[0] {
			window := member.Seat.ContextWindow
			if c := (Candidate{SeatModel: member}); member.Model != model {
				window = cmp.Or(window, c.Catalogued().ContextWindow)
			}
			if window > 0 {
				o.Window = min(cmp.Or(o.Window, window), window)
			}
		}
	}
	for _, seat := range seats {
		forwards := seat.ForwardsAuth(dialect)
		o.UsesLogin = o.UsesLogin || forwards
		o.UsesChatGPT = o.UsesChatGPT || forwards && strings.Contains(seat.BaseURL.Path, "/backend-api/codex")
		o.OnlyAnthropic = o.OnlyAnthropic && seat.Provider == "anthropic"
	}
	return o
}

// modelMeant returns the name to resolve. Clients pick some models by themselves, so x-sanctum-model stands in
// for a name that the config lacks, and for any that a glob in x-sanctum-model-for matches.
func modelMeant(cfg *config.Config, model string, h http.Header) string {
	meant, err := url.PathUnescape(h.Get("X-Sanctum-Model"))
	if meant == "" || err != nil {
		return model
	}
	isBuiltIn := slices.ContainsFunc(strings.Fields(h.Get("X-Sanctum-Model-For")), func(glob string) bool { return config.Glob(glob).Match(model) })
	if _, known := cfg.Resolve(model); known && !isBuiltIn {
		return model
	}
	return meant
}
