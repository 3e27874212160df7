package config

import (
	"maps"
	"path/filepath"
	"slices"
)

// Facts is what the catalogue says of one model. A figure that it lacks is zero.
type Facts struct {
	Price                    *Price
	ContextWindow, MaxTokens int64
	NoVision                 bool
	Sources                  Sources
}

// Sources says where each figure came from, such as "built-in 2026-12-11". It is empty for one that is not known.
type Sources struct{ Price, ContextWindow, MaxTokens, Vision string }

// seatFacts is what a seat takes from the catalogue.
type seatFacts struct {
	models         map[string]*Facts // by exact id: all of its provider's, shared with other seats
	discountsCache bool              // cached input costs less at its model or, if that is unknown, at some of its provider's

	statesPrice, statesVision bool
}

// Catalogued returns what the catalogue adds where the seat's config is silent. It costs one look in a map.
func (m SeatModel) Catalogued() Facts {
	s := m.Seat
	if s.facts.models[m.Model] == nil {
		return Facts{}
	}
	f := *s.facts.models[m.Model]
	if s.facts.statesPrice {
		f.Price, f.Sources.Price = nil, ""
	}
	if s.ContextWindow > 0 {
		f.ContextWindow, f.Sources.ContextWindow = 0, ""
	}
	if s.MaxTokens > 0 {
		f.MaxTokens, f.Sources.MaxTokens = 0, ""
	}
	if s.facts.statesVision {
		f.NoVision, f.Sources.Vision = false, ""
	}
	return f
}

// Price is the config's, else the catalogue's. It is nil for a model that is free, or unpriced.
func (m SeatModel) Price() *Price {
	if m.Seat.Price != nil {
		return m.Seat.Price
	}
	return m.Catalogued().Price
}

// ListPrice is the catalogue's price for a model of the seat's provider, whatever the config says, or nil.
func (s *Seat) ListPrice(model string) *Price {
	if s.facts.models[model] == nil {
		return nil
	}
	return s.facts.models[model].Price
}

// StatesPrice reports whether the seat's config has a price, even one of zero.
func (s *Seat) StatesPrice() bool { return s.Price != nil || s.facts.statesPrice }

// StatesVision reports whether the seat's config says if it takes images.
func (s *Seat) StatesVision() bool { return s.facts.statesVision }

// Catalogued lists the seat's model or, for a * seat, each of the catalogue's that it matches, by id.
func (s *Seat) Catalogued() []SeatModel {
	if s.Model != "" {
		return []SeatModel{{s, s.Model}}
	}
	var found []SeatModel
	for _, id := range slices.Sorted(maps.Keys(s.facts.models)) {
		if Glob(s.Name).Match(id) {
			found = append(found, SeatModel{s, id})
		}
	}
	return found
}

// HasPricedModel reports whether any of Catalogued has a price.
func (s *Seat) HasPricedModel() bool {
	return slices.ContainsFunc(s.Catalogued(), func(m SeatModel) bool { return m.Price() != nil })
}

// UpdatedCatalogue is where a newer catalogue than the built-in one is looked for.
func (c *Config) UpdatedCatalogue() string { return filepath.Join(c.StateDir, "catalogue.json") }
