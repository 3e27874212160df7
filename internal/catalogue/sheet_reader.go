package catalogue

import (
	"fmt"

	"proxyd/internal/rawjson"
)

// sheetReader decodes parts of a sheet, and keeps the first value of a wrong type as its error.
// It runs at every start, and encoding/json takes several times as long.
type sheetReader struct{ err error }

// as returns v if it is of the kind, and else nothing.
func (r *sheetReader) as(kind rawjson.Kind, v rawjson.Value, name string) rawjson.Value {
	if v.Kind() == kind {
		return v
	}
	if v.IsSet() && r.err == nil {
		r.err = fmt.Errorf("it is not in the shape of models.dev's api.json: %s has the wrong type", name)
	}
	return rawjson.Value{}
}

func (r *sheetReader) get(kind rawjson.Kind, object rawjson.Value, key string) rawjson.Value {
	return r.as(kind, object.Lookup(key), key)
}

func (r *sheetReader) number(object rawjson.Value, key string) float64 {
	const most = 1e12 // keeps infinity out
	return min(max(r.get(rawjson.Number, object, key).Float(), 0), most)
}

// listing leaves out the models of which the sheet says nothing. Its Models is nil if that is all of them.
func (r *sheetReader) listing(provider rawjson.Value) Listing {
	provider = r.as(rawjson.Object, provider, "a provider")
	l := Listing{Date: provider.Lookup("date").Text()}
	for id, model := range r.get(rawjson.Object, provider, "models").Members() {
		e := r.entry(r.as(rawjson.Object, model, "a model"))
		if e.Cost == nil && e.Limit.Context+e.Limit.Output == 0 && e.Modalities.Input == nil {
			continue
		}
		if l.Models == nil {
			l.Models = map[string]Entry{}
		}
		l.Models[id.String()] = e
	}
	return l
}

func (r *sheetReader) entry(model rawjson.Value) (e Entry) {
	if cost := r.get(rawjson.Object, model, "cost"); cost.IsSet() {
		e.Cost = r.cost(cost)
	}
	limit := r.get(rawjson.Object, model, "limit")
	e.Limit.Context, e.Limit.Output = r.number(limit, "context"), r.number(limit, "output")
	for kind := range r.get(rawjson.Array, r.get(rawjson.Object, model, "modalities"), "input").Items() {
		e.Modalities.Input = append(e.Modalities.Input, kind.Text())
	}
	return e
}

func (r *sheetReader) cost(v rawjson.Value) *Cost {
	c := &Cost{Rates: r.rates(v), Search: r.number(v, "search")}
	add := func(rates rawjson.Value, size float64) {
		t := Tier{Rates: r.rates(rates)}
		t.Tier.Size = size
		c.Tiers = append(c.Tiers, t)
	}
	for tier := range r.get(rawjson.Array, v, "tiers").Items() {
		add(tier, r.number(r.get(rawjson.Object, tier, "tier"), "size"))
	}
	if older := r.get(rawjson.Object, v, "context_over_200k"); older.IsSet() && c.Tiers == nil {
		add(older, 200_000)
	}
	if tiers := r.get(rawjson.Object, v, "service_tiers"); tiers.IsSet() {
		const most = 1000
		c.ServiceTiers = map[string]float64{}
		for name, multiplier := range tiers.Members() {
			c.ServiceTiers[name.String()] = min(max(r.as(rawjson.Number, multiplier, "a service tier").Float(), 0), most)
		}
	}
	return c
}

func (r *sheetReader) rates(v rawjson.Value) Rates {
	return Rates{r.number(v, "input"), r.number(v, "output"), r.number(v, "cache_read"), r.number(v, "cache_write"), r.number(v, "cache_write_long")}
}
