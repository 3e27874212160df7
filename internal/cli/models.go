package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
)

func newModelsCommand(g *globals) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "Show each seat's price and sizes, and where they came from",
		Long: `Show each seat's price and sizes, and whether they came from the config or the catalogue.

A seat with * in its name has a line for each model of the catalogue that it matches.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := g.load()
			if err != nil {
				return err
			}
			t, models := newTerminal(cmd.OutOrStdout()), describeModels(cfg)
			if asJSON {
				return t.json(struct {
					Models []modelJSON `json:"models"`
				}{models})
			}
			showModels(t, models)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(newModelsUpdateCommand(g))
	return cmd
}

// modelJSON has null for a figure that is not known.
type modelJSON struct {
	Seat          string     `json:"seat"`
	Model         string     `json:"model"`
	Price         *priceJSON `json:"price"`
	ContextWindow *int64     `json:"context_window"`
	MaxTokens     *int64     `json:"max_tokens"`
	Vision        bool       `json:"vision"`
	// Source sums up Sources, which has a key for each figure that is known.
	Source  string            `json:"source"`
	Sources map[string]string `json:"sources"`

	bills bool
}

// priceJSON has the keys of a config's price.
type priceJSON struct {
	Over           int64              `json:"over,omitempty"`
	Input          float64            `json:"input"`
	Output         float64            `json:"output"`
	CacheRead      float64            `json:"cache_read"`
	CacheWrite     float64            `json:"cache_write"`
	CacheWriteLong float64            `json:"cache_write_long"`
	Tiers          []*priceJSON       `json:"tiers,omitempty"`
	ServiceTiers   map[string]float64 `json:"service_tiers,omitempty"`
	Search         float64            `json:"search,omitempty"`
}

func newPriceJSON(p *config.Price) *priceJSON {
	rates := func(over int64, r config.Rates) *priceJSON {
		return &priceJSON{Over: over, Input: r.Input.USD(), Output: r.Output.USD(), CacheRead: r.CacheRead.USD(), CacheWrite: r.CacheWrite.USD(), CacheWriteLong: r.CacheWriteLong.USD()}
	}
	out := rates(0, p.Rates)
	out.ServiceTiers, out.Search = map[string]float64{}, p.Search.USD()
	for name, multiplier := range p.ServiceTiers {
		out.ServiceTiers[cmp.Or(name, "default")] = multiplier
	}
	for _, t := range p.Tiers {
		out.Tiers = append(out.Tiers, rates(t.Over, t.Rates))
	}
	return out
}

func describeModels(cfg *config.Config) []modelJSON {
	var models []modelJSON
	for _, s := range cfg.Seats {
		for _, m := range s.Catalogued() {
			models = append(models, describeModel(m))
		}
		if s.Model == "" { // for the models that the catalogue lacks
			models = append(models, describeModel(config.SeatModel{Seat: s, Model: s.Name}))
		}
	}
	return models
}

func describeModel(m config.SeatModel) modelJSON {
	s, known := m.Seat, m.Catalogued()
	out := modelJSON{Seat: s.Name, Model: m.Model, Vision: s.Vision && !known.NoVision, Sources: map[string]string{}, bills: s.Bills}
	if price := m.Price(); price != nil || s.StatesPrice() {
		out.Price = newPriceJSON(cmp.Or(price, &config.Price{}))
	}
	if n := cmp.Or(s.ContextWindow, known.ContextWindow); n > 0 {
		out.ContextWindow = &n
	}
	if n := cmp.Or(s.MaxTokens, known.MaxTokens); n > 0 {
		out.MaxTokens = &n
	}
	var sources []string
	figures := map[string][]string{}
	note := func(figure string, stated bool, source string) {
		if stated {
			source = "config"
		}
		if source == "" {
			return
		}
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
		out.Sources[figure], figures[source] = source, append(figures[source], figure)
	}
	note("price", s.StatesPrice(), known.Sources.Price)
	note("context_window", s.ContextWindow > 0, known.Sources.ContextWindow)
	note("max_tokens", s.MaxTokens > 0, known.Sources.MaxTokens)
	note("vision", s.StatesVision(), known.Sources.Vision)
	for i, source := range sources {
		if len(sources) > 1 {
			sources[i] += " (" + strings.Join(figures[source], ", ") + ")"
		}
	}
	out.Source = cmp.Or(strings.Join(sources, "; "), "none")
	return out
}

func showModels(t terminal, models []modelJSON) {
	size := func(n *int64) phrase {
		if n == nil {
			return phrase{inkDim, "-"}
		}
		return phrase{text: strconv.FormatInt(*n, 10)}
	}
	var rows [][]phrase
	for _, m := range models {
		model, vision := m.Model, "-"
		if strings.Contains(model, "*") {
			model = "(any other)"
		}
		if m.Sources["vision"] != "" {
			vision = map[bool]string{true: "yes", false: "no"}[m.Vision]
		}
		rows = append(rows, []phrase{{text: m.Seat}, {text: model}, m.priceInBrief(), size(m.ContextWindow), size(m.MaxTokens), {text: vision}, {inkDim, m.Source}})
	}
	t.table([]string{"SEAT", "MODEL", "PRICE", "WINDOW", "MAX OUTPUT", "VISION", "SOURCE"}, rows)
	t.line()
	t.line(phrase{inkDim, "Prices are USD per million tokens: input / cached input / output. --json has every rate."})
}

func (m modelJSON) priceInBrief() phrase {
	p := m.Price
	switch {
	case p == nil && m.bills:
		return phrase{inkYellow, "unpriced"}
	case p == nil || p.Input+p.Output+p.Search == 0 && p.Tiers == nil:
		return phrase{text: "free"}
	}
	text := fmt.Sprintf("%g / %g / %g", p.Input, p.CacheRead, p.Output)
	if p.Tiers != nil {
		text += ", tiered"
	}
	return phrase{text: text}
}
