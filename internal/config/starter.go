package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/catalogue"
)

// LocalModel is a model on a server of the user's own.
type LocalModel struct {
	Name, ID, URL string
	Provider      string // the kind of server, or "" if it is not known
	Window        int64  // 0 if the server did not say
	Spare         bool   // it is not its server's first, and stays out of the ladder
}

// ServerURL reads an address as api_base would be read.
func ServerURL(text string) (*url.URL, error) {
	a, err := parseAddress(text, &catalogue.Provider{})
	return a.base, err
}

const starterHead = SchemaLine + `# proxyd follows edits of this file. "proxyd check" validates it.

# The seats. A name with * serves every model that it matches. "proxyd models" shows their prices and sizes.
models:
`

const starterTail = `
# Limits and rules for each caller. Under a cap, a model that has no known price is skipped.
# agents:
#   claude-code: {daily_cap_usd: 50}
#   opencode: {tool_owner: client}  # never sent to a bridge that runs tools itself
`

// starter is a first config as it is being written.
type starter struct {
	strings.Builder
	builtIn, ladder, unfinished []string
	names                       map[string]bool
}

// Starter returns a first config, with seats for the local models and for each provider that has a key,
// and one ladder through them all. It keeps the seats of the built-in config, which need no key.
// Unfinished says which keys got only a comment, and why.
func Starter(models []LocalModel, getenv func(string) string) (text string, unfinished []string) {
	s := starter{names: map[string]bool{}}
	s.WriteString(starterHead)
	for _, m := range models {
		s.local(m)
	}
	local := slices.Clone(s.ladder)
	used := map[string]bool{} // a provider's plans share its variable, and the first is the usual one
	for i := range catalogue.BuiltIn().Providers {
		p := &catalogue.BuiltIn().Providers[i]
		variable := keyVariable(p, getenv)
		if p.OwnClients != nil {
			s.builtIn = append(s.builtIn, p.Models)
		}
		switch hosted := p.Hosts != nil && !p.Truncates; {
		case hosted && !used[variable] && strings.TrimSpace(getenv(variable)) != "":
			used[variable] = true
			s.hosted(p, variable)
		case p.OwnClients != nil:
			fmt.Fprintf(&s, "  - name: %q\n    provider: %s  # with the caller's own credential, unless $%s is set\n", p.Models, p.Name, variable)
		}
	}
	s.fallbacks(local)
	return s.String() + starterTail, s.unfinished
}

func (s *starter) local(m LocalModel) {
	const ollamaPort, ollamaWindow = 11434, 4096
	a, _ := parseAddress(m.URL, &catalogue.Provider{}) // loading the config reports a bad one
	if m.Provider == "" && a.port == ollamaPort {
		m.Provider = "ollama"
	}
	fmt.Fprintf(s, "  - name: %q\n", m.Name)
	if m.ID != "" && m.ID != m.Name {
		fmt.Fprintf(s, "    api_model: %q\n", m.ID)
	}
	fmt.Fprintf(s, "    api_base: %q\n", m.URL)
	switch {
	case m.Provider != "" && isBridgePort(a.port):
		fmt.Fprintf(s, "    provider: %s\n    host_tools: false  # though its port is usually a bridge's\n", m.Provider)
	case m.Provider != "":
		fmt.Fprintf(s, "    provider: %s\n", m.Provider)
	case isBridgePort(a.port):
		s.WriteString("    provider: local  # on this port, taken for a bridge that runs tools itself; if it is not, add host_tools: false\n")
	default:
		s.WriteString("    provider: local\n")
	}
	if m.Window > 0 {
		fmt.Fprintf(s, "    context_window: %d  # as the server reported\n", m.Window)
	} else if m.Provider == "ollama" {
		fmt.Fprintf(s, "    context_window: %d  # Ollama's smallest default: give the size that it runs with, as ollama ps shows\n", ollamaWindow)
	}
	if s.names[m.Name] = true; !m.Spare {
		s.ladder = append(s.ladder, m.Name)
	}
}

// hosted writes only a comment where a seat could not work, or would break a cap, without the user's help.
func (s *starter) hosted(p *catalogue.Provider, variable string) {
	model := defaultModel(p)
	if model == "" {
		lacks, keys := "a model's id and price", "api_model: MODEL, price: {input: N, output: N}"
		switch {
		case p.APIBase == "":
			lacks, keys = "its api_base and a model's id", fmt.Sprintf("api_base: %q, api_model: MODEL", p.Example)
		case p.Free:
			lacks, keys = "a model's id", "api_model: MODEL"
		}
		fmt.Fprintf(s, "  # - {name: %s, provider: %[1]s, api_key_env: %s, %s}\n", p.Name, variable, keys)
		s.unfinished = append(s.unfinished, fmt.Sprintf("$%s is set, but a seat at %s needs %s: fill in its commented line.", variable, p.Name, lacks))
		return
	}
	rung := model
	if p.Models != "" {
		fmt.Fprintf(s, "  - name: %q\n", p.Models)
	}
	if p.Models == "" || s.names[model] {
		for rung = p.Name; s.names[rung]; {
			rung += "-api"
		}
	}
	if p.Models == "" {
		fmt.Fprintf(s, "  - name: %s\n    api_model: %q\n", rung, model)
	}
	fmt.Fprintf(s, "    provider: %s\n    api_key_env: %s", p.Name, variable)
	if p.OwnClients != nil {
		s.WriteString("  # add forward_auth: true to prefer the caller's own login")
	}
	s.WriteString("\n")
	if p.Models != "" && rung != model { // a local model has taken its name
		fmt.Fprintf(s, "  - {name: %s, api_model: %q, provider: %s, api_key_env: %s}\n", rung, model, p.Name, variable)
	}
	s.ladder = append(s.ladder, rung)
}

// defaultModel picks a provider's model for the ladder from those that the catalogue prices: the latest
// of the first family that it has, or else any. It is "" if there is none.
func defaultModel(p *catalogue.Provider) string {
	l := &loader{getenv: func(string) string { return "" }, config: &Config{}}
	c, err := l.load(fmt.Appendf(nil, "models: [{name: %q, provider: %s}]", cmp.Or(p.Models, "*"), p.Name))
	if err != nil {
		return ""
	}
	priced := slices.DeleteFunc(c.Seats[0].Catalogued(), func(m SeatModel) bool { return m.Price() == nil })
	// These are the middle of each maker's range: able to drive an agent, and not its dearest.
	for _, family := range []string{
		`glm-\d([.p]\d)?`, `claude-sonnet-\d([.-]\d)?`, `gpt-\d(\.\d)?(-sol)?`, `gemini-pro-latest`, `grok-\d\.\d`, `deepseek-v\d-pro`,
		`mistral-medium-latest`, `kimi-k\d(\.\d)?`, `minimax-m\d(\.\d)?`, `mimo-.*-pro`, `gpt-oss-120b`, `.*`,
	} {
		pattern := regexp.MustCompile(`(?i)(^|/)` + family + `$`)
		for _, m := range slices.Backward(priced) {
			if pattern.MatchString(m.Model) {
				return m.Model
			}
		}
	}
	return ""
}

// fallbacks keeps the requests for a local model on the user's own servers.
func (s *starter) fallbacks(local []string) {
	s.WriteString("\n# The ladders: when a seat fails or cannot do what is asked, these are tried in order.\n")
	if len(s.ladder) == 0 {
		s.WriteString("# fallbacks:\n#   \"claude-*\": [gpt-5.5]  # needs a key for that seat\n")
		return
	}
	s.WriteString("fallbacks:\n")
	write := func(name string, rungs []string) {
		var quoted []string
		for _, rung := range rungs {
			if slices.Contains(local, rung) || !Glob(name).Match(rung) { // a vendor that fails is not asked again
				quoted = append(quoted, strconv.Quote(rung))
			}
		}
		fmt.Fprintf(s, "  %q: [%s]\n", name, strings.Join(quoted, ", "))
	}
	if len(local) > 1 {
		write(local[0], local[1:])
	}
	for _, name := range s.builtIn {
		write(name, s.ladder)
	}
}
