// Package catalogue is what proxyd knows of dialects, providers, servers and models. The knowledge is
// in the YAML files beside this one, which are built into the program.
package catalogue

import (
	"bytes"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3" // the config's parser takes twice as long over these files, at every start
)

// Catalogue is the content of the files. It is shared and read-only.
type Catalogue struct {
	Dialects  Rules
	Providers []Provider
	Models    Rules
	Servers   map[string]Layer
}

// Provider is one value of a seat's provider key.
type Provider struct {
	Name       string            `yaml:"name"`
	Dialect    string            `yaml:"dialect"`     // the default; with responses, Chat clients are still served in Chat
	Routes     []Route           `yaml:"routes"`      // the models that it serves in another dialect or at another path
	SearchesIn string            `yaml:"searches_in"` // the dialect that has its web search, if the default lacks it
	KeyEnv     []string          `yaml:"key_env"`     // the usual variables for its key, if not NAME_API_KEY
	ListedAs   []string          `yaml:"listed_as"`   // its ids at models.dev, if not its name
	APIBase    string            `yaml:"api_base"`    // the default
	Example    string            `yaml:"example"`     // of an api_base, if it has no default
	Hosts      []Glob            `yaml:"hosts"`       // its own, which alone get its key variable; by default that of an https api_base
	Paths      map[string]string `yaml:"paths"`       // of each dialect's API, for an api_base that has no path
	VertexURLs bool              `yaml:"vertex_urls"` // its URLs name a project, a publisher and the model
	Models     string            `yaml:"models"`      // a glob of its ids, for a first config
	OwnClients []string          `yaml:"own_clients"` // the dialects of the clients whose logins are for this provider
	Free       bool              `yaml:"free"`        // its seats need no price
	Truncates  bool              `yaml:"truncates"`   // it drops history silently, so a seat must state its window
	Adapts     []string          `yaml:"adapts"`      // the dialects in which it fits requests to the model, so models.yaml is not applied
	Quirks     Rules             `yaml:"quirks"`
	OverModels Rules             `yaml:"over_models"` // quirks that lie over those of models.yaml
}

// Route is where a provider serves some of its models.
type Route struct {
	Models  []Glob  `yaml:"models"`
	Since   version `yaml:"since"`
	Dialect string  `yaml:"dialect"` // for clients of every dialect
	Path    string  `yaml:"path"`    // in place of those of Chat and Responses in Provider.Paths
}

// RouteOf returns the first of the provider's routes that fits the model, or the zero Route.
func (p *Provider) RouteOf(m Model) Route {
	for _, r := range p.Routes {
		if m.version >= r.Since && MatchesAny(r.Models, m.Name) {
			return r
		}
	}
	return Route{}
}

// KeyVariables lists the environment variables in which the provider's key is looked for, the most usual first.
func (p *Provider) KeyVariables() []string {
	named := strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(p.Name)) + "_API_KEY"
	if slices.Contains(p.KeyEnv, named) {
		return p.KeyEnv
	}
	return append(slices.Clip(p.KeyEnv), named)
}

// ListingIDs returns the provider's ids at models.dev.
func (p *Provider) ListingIDs() []string {
	if p.ListedAs != nil {
		return p.ListedAs
	}
	return []string{p.Name}
}

//go:embed *.yaml
var files embed.FS

var builtIn = sync.OnceValue(load)

// BuiltIn returns the catalogue, which it reads at the first call.
func BuiltIn() *Catalogue { return builtIn() }

func load() *Catalogue {
	var c Catalogue
	for name, into := range map[string]any{"dialects.yaml": &c.Dialects, "providers.yaml": &c.Providers, "models.yaml": &c.Models, "servers.yaml": &c.Servers} {
		text, _ := files.ReadFile(name) // a missing file fails as an empty one
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		if err := decoder.Decode(into); err != nil { // a fault of the build, which any test shows
			panic(fmt.Errorf("catalogue: %s: %w", name, err))
		}
	}
	for i := range c.Providers {
		p := &c.Providers[i]
		if host, hosted := strings.CutPrefix(p.APIBase, "https://"); hosted && p.Hosts == nil {
			p.Hosts = []Glob{Glob(host)}
		}
		if server, ok := c.Servers[p.Name]; ok {
			p.Quirks = append(p.Quirks, Rule{Set: server})
		}
	}
	return &c
}

// ProviderNames lists the providers in the order of their file.
func (c *Catalogue) ProviderNames() []string {
	names := make([]string, len(c.Providers))
	for i := range c.Providers {
		names[i] = c.Providers[i].Name
	}
	return names
}

// Provider returns the provider of that name, or nil.
func (c *Catalogue) Provider(name string) *Provider {
	for i := range c.Providers {
		if c.Providers[i].Name == name {
			return &c.Providers[i]
		}
	}
	return nil
}
