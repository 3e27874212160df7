package catalogue

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"proxyd/internal/rawjson"
)

//go:generate node snapshot/make.mjs

//go:embed snapshot/models.json
var snapshot []byte

// MaxSheetSize bounds a sheet, in bytes.
const MaxSheetSize = 16 << 20

// Sheet is a file of models' prices and sizes, in the shape of models.dev's api.json. A provider's part is decoded only when asked for.
type Sheet struct{ root rawjson.Value }

// Listing is one provider's part of a sheet.
type Listing struct {
	Date   string           `json:"date,omitempty"` // proxyd's addition
	Models map[string]Entry `json:"models"`
}

// Entry is all that proxyd takes from a sheet about one model.
type Entry struct {
	Cost  *Cost `json:"cost,omitempty"`
	Limit struct {
		Context float64 `json:"context,omitempty"`
		Output  float64 `json:"output,omitempty"`
	} `json:"limit,omitzero"`
	Modalities struct {
		Input []string `json:"input"`
	} `json:"modalities,omitzero"`
}

// Rates are in USD per million tokens. Zero is a rate that is not known.
type Rates struct {
	Input          float64 `json:"input,omitempty"`
	Output         float64 `json:"output,omitempty"`
	CacheRead      float64 `json:"cache_read,omitempty"`
	CacheWrite     float64 `json:"cache_write,omitempty"`
	CacheWriteLong float64 `json:"cache_write_long,omitempty"`
}

// Cost is a model's price. CacheWriteLong, Search and ServiceTiers are proxyd's additions, and mean what they do in a config.
type Cost struct {
	Rates
	Tiers        []Tier             `json:"tiers,omitempty"`
	Search       float64            `json:"search,omitempty"`
	ServiceTiers map[string]float64 `json:"service_tiers,omitempty"`
}

// Tier is the rates for a request whose input is over a size.
type Tier struct {
	Rates
	Tier struct {
		Size float64 `json:"size"`
	} `json:"tier"`
}

var parsedSnapshot = sync.OnceValue(func() Sheet {
	root, _ := new(rawjson.Doc).Parse(snapshot) // a test reads all of it
	return Sheet{root}
})

// Snapshot returns the sheet that is built in, which it parses at the first call.
func Snapshot() Sheet { return parsedSnapshot() }

// ReadSheet reads a sheet, and refuses anything that has no model in it.
func ReadSheet(r io.Reader) (Sheet, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxSheetSize+1))
	if err != nil {
		return Sheet{}, err
	}
	if len(text) > MaxSheetSize {
		return Sheet{}, fmt.Errorf("it is larger than %d MiB", MaxSheetSize>>20)
	}
	root, err := new(rawjson.Doc).Parse(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return Sheet{}, fmt.Errorf("it is not JSON: %w", err)
	}
	var read sheetReader
	for _, provider := range read.as(rawjson.Object, root, "the whole").Members() {
		if read.listing(provider).Models != nil {
			return Sheet{root}, nil
		}
	}
	return Sheet{}, cmp.Or(read.err, errors.New("it lists no model with a price or a size"))
}

// Of returns what the sheet lists for one of proxyd's providers, under that name or under models.dev's.
func (s Sheet) Of(provider string) (Listing, error) {
	all := Listing{Models: map[string]Entry{}}
	ids := []string{provider}
	if p := BuiltIn().Provider(provider); p != nil {
		ids = slices.Compact(slices.Concat(p.ListingIDs(), ids))
	}
	for _, id := range ids {
		var read sheetReader
		l := read.listing(s.root.Lookup(id))
		if read.err != nil {
			return Listing{}, fmt.Errorf("under %s, %w", id, read.err)
		}
		all.Date = max(all.Date, l.Date)
		maps.Copy(all.Models, l.Models)
	}
	return all, nil
}

// Trim returns the part of the sheet that proxyd uses, dated, as JSON, and how many models that is.
func (s Sheet) Trim(date string) (text []byte, models int, err error) {
	kept := map[string]Listing{}
	for _, provider := range BuiltIn().ProviderNames() {
		l, err := s.Of(provider)
		if err != nil {
			return nil, 0, err
		}
		if len(l.Models) > 0 {
			kept[provider] = Listing{date, l.Models}
			models += len(l.Models)
		}
	}
	if models == 0 {
		return nil, 0, errors.New("it lists no model of a provider that proxyd knows")
	}
	text, err = json.Marshal(kept)
	return text, models, err
}
