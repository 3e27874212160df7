package config

import (
	"math"
	"os"
	"slices"

	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

// sheet is one layer of the catalogue.
type sheet struct {
	catalogue.Sheet
	name   string
	refuse func(error)
}

// catalogue gives the seats what their config leaves out and the catalogue of models knows.
func (l *loader) catalogue(file *configFile) {
	sheets := l.sheets(file)
	byProvider := map[string]map[string]*Facts{}
	for i := range file.Models.value {
		f := &file.Models.value[i].value
		s := l.config.seats[f.Name.value]
		if s == nil {
			continue
		}
		if byProvider[s.Provider] == nil {
			byProvider[s.Provider] = factsOf(s.Provider, sheets)
		}
		s.facts = seatFacts{models: byProvider[s.Provider], statesPrice: f.Price.written(), statesVision: f.Vision.written()}
		for id, m := range s.facts.models {
			if (id == s.Model || s.ListPrice(s.Model) == nil) && m.Price != nil && m.Price.CacheRead < m.Price.Input {
				s.facts.discountsCache = true
				break
			}
		}
	}
}

// sheets lists the layers from the bottom up. Only the operator's own can refuse a config.
func (l *loader) sheets(file *configFile) []sheet {
	c := l.config
	sheets := []sheet{{catalogue.Snapshot(), "built-in", func(error) {}}}
	add := func(path, name string, refuse func(error)) {
		if read, err := readSheet(path); err != nil {
			refuse(err)
		} else {
			sheets = append(sheets, sheet{read, name, refuse})
		}
	}
	updated := c.UpdatedCatalogue()
	c.files = append(c.files, updated)
	if _, err := os.Stat(updated); err == nil {
		add(updated, "updated", func(err error) {
			l.warn(0, "%s is passed over (%v): delete it, or run proxyd models update", updated, err)
		})
	}
	if c.CatalogueFile != "" {
		add(c.CatalogueFile, "catalogue file", func(err error) { l.fail(file.Catalogue.line, "cannot use the catalogue: %v", err) })
	}
	return sheets
}

func readSheet(path string) (catalogue.Sheet, error) {
	f, err := os.Open(path)
	if err != nil {
		return catalogue.Sheet{}, withoutPath(err)
	}
	defer func() { _ = f.Close() }()
	read, err := catalogue.ReadSheet(f)
	return read, withoutPath(err)
}

// factsOf lays the sheets over each other, figure by figure.
func factsOf(provider string, sheets []sheet) map[string]*Facts {
	models := map[string]*Facts{}
	for _, s := range sheets {
		listing, err := s.Of(provider)
		if err != nil {
			s.refuse(err)
		}
		source := s.name
		if listing.Date != "" {
			source += " " + listing.Date
		}
		for id, e := range listing.Models {
			if models[id] == nil {
				models[id] = new(Facts)
			}
			models[id].take(e, source)
		}
	}
	return models
}

func (f *Facts) take(e catalogue.Entry, source string) {
	if e.Cost != nil {
		if f.Price, f.Sources.Price = listPrice(e.Cost, f.Price), source; f.Price == nil {
			f.Sources.Price = ""
		}
	}
	if n := tokens(e.Limit.Context); n > 0 {
		f.ContextWindow, f.Sources.ContextWindow = n, source
	}
	if n := tokens(e.Limit.Output); n > 0 {
		f.MaxTokens, f.Sources.MaxTokens = n, source
	}
	if kinds := e.Modalities.Input; len(kinds) > 0 {
		f.NoVision, f.Sources.Vision = !slices.Contains(kinds, "image"), source
	}
}

func tokens(n float64) int64 { return int64(min(max(n, 0), mostCount)) }

// listPrice is nil for a cost of zero, which catalogues also write for one that they do not know.
// Few have search fees and service tiers, so those are kept from the price below.
func listPrice(c *catalogue.Cost, below *Price) *Price {
	if c.Input <= 0 {
		return nil
	}
	p := Price{Rates: listRates(c.Rates), Search: max(listRate(c.Search), 0)}
	for _, t := range c.Tiers {
		if over := tokens(t.Tier.Size); over > 0 {
			p.Tiers = append(p.Tiers, Tier{over, listRates(t.Rates)})
		}
	}
	if below != nil {
		p.ServiceTiers = below.ServiceTiers
		if p.Search == 0 {
			p.Search = below.Search
		}
	}
	if len(c.ServiceTiers) > 0 {
		p.ServiceTiers = map[string]float64{}
	}
	for name, multiplier := range c.ServiceTiers {
		if multiplier > 0 {
			p.ServiceTiers[serviceTier(name)] = multiplier
		}
	}
	return newPrice(p)
}

func listRates(r catalogue.Rates) Rates {
	return Rates{listRate(r.Input), listRate(r.Output), listRate(r.CacheRead), listRate(r.CacheWrite), listRate(r.CacheWriteLong)}
}

func listRate(usd float64) llm.Micros {
	if usd <= 0 {
		return unstated
	}
	return max(llm.Micros(math.Round(min(usd, mostDollars)*1e6)), 1)
}
