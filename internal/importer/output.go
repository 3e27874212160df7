package importer

import (
	"fmt"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"

	"proxyd/internal/config"
)

// output is the part of proxyd's config that an import can fill.
type output struct {
	Host      string            `yaml:"host,omitempty"`
	Port      int               `yaml:"port,omitempty"`
	TLSCert   string            `yaml:"tls_cert,omitempty"`
	TLSKey    string            `yaml:"tls_key,omitempty"`
	Models    []*seat           `yaml:"models"`
	Pools     map[string]names  `yaml:"pools,omitempty"`
	Aliases   map[string]string `yaml:"model_aliases,omitempty"`
	Fallbacks map[string]names  `yaml:"fallbacks,omitempty"`
	Rules     []rule            `yaml:"rules,omitempty"`
	Agents    map[string]agent  `yaml:"agents,omitempty"`
}

type seat struct {
	Name           string                `yaml:"name"`
	Provider       string                `yaml:"provider"`
	Model          string                `yaml:"api_model,omitempty"`
	Base           string                `yaml:"api_base,omitempty"`
	Dialect        string                `yaml:"dialect,omitempty"`
	KeyEnv         oneOrMore             `yaml:"api_key_env,omitempty"`
	Auth           string                `yaml:"auth,omitempty"`
	Headers        map[string]string     `yaml:"headers,omitempty"`
	ContextWindow  int64                 `yaml:"context_window,omitempty"`
	MaxTokens      int64                 `yaml:"max_tokens,omitempty"`
	MaxConcurrency int64                 `yaml:"max_concurrency,omitempty"`
	Vision         *bool                 `yaml:"vision,omitempty"`
	TTFBTimeout    float64               `yaml:"ttfb_timeout_secs,omitempty"`
	ReadTimeout    float64               `yaml:"read_timeout_secs,omitempty"`
	Effort         string                `yaml:"effort,omitempty"`
	ExtraBody      map[string]*yaml.Node `yaml:"extra_body,omitempty"`
	Price          map[string]float64    `yaml:"price,omitempty,flow"`
}

type rule struct {
	Name string `yaml:"name"`
	When when   `yaml:"when,flow"`
	To   string `yaml:"to"`
}

type when struct {
	Model      string `yaml:"model,omitempty"`
	Kind       string `yaml:"kind,omitempty"`
	OverTokens int64  `yaml:"over_tokens,omitempty"`
}

type agent struct {
	KeyEnv  string `yaml:"key_env,omitempty"`
	KeyFile string `yaml:"key_file,omitempty"`
	Admin   bool   `yaml:"admin,omitempty"`
}

// names is a list that is written on one line.
type names []string

func (n names) MarshalYAML() (any, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, name := range n {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: name})
	}
	return list, nil
}

// oneOrMore is names, but for a lone name, which is written bare.
type oneOrMore []string

func (n oneOrMore) MarshalYAML() (any, error) {
	if len(n) == 1 {
		return n[0], nil
	}
	return names(n).MarshalYAML()
}

func (o *output) String() string {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	_ = encoder.Encode(o) // it holds nothing that cannot be written
	return b.String()
}

// problem returns the first reason for which proxyd would refuse the config, or "".
func (o *output) problem() string {
	if problems := config.Validate([]byte(o.String())); len(problems) > 0 {
		return problems[0].Message
	}
	return ""
}

func (d *draft) write(peer string) (string, error) {
	if len(d.out.Models) == 0 {
		return "", ErrNoSeats
	}
	if problem := d.out.problem(); problem != "" {
		return "", fmt.Errorf("proxyd would refuse the result: %s", problem)
	}
	return "# Made by proxyd import from a config of " + peer + ".\n" + d.withoutKeys(d.out.String()), nil
}

func set[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// with is set on a copy, for the maps that several seats share.
func with[V any](m map[string]V, key string, value V) map[string]V {
	m = maps.Clone(m)
	set(&m, key, value)
	return m
}
