package config

import (
	"fmt"
	"strconv"
	"strings"

	"proxyd/internal/catalogue"
)

// LocalServer is a model on a server of the user's own.
type LocalServer struct{ Model, URL string }

const starterHead = SchemaLine + `# proxyd follows edits of this file. "proxyd check" validates it.

# The seats. A name with * serves every model that it matches.
# To count spend, give a seat price: {input: N, output: N}, in USD per million tokens.
models:
`

const starterTail = `
# Limits and rules for each caller.
# agents:
#   claude-code: {daily_cap_usd: 50}  # needs a price on each seat that bills
#   opencode: {tool_owner: client}    # never sent to a bridge that runs tools itself
`

// Starter returns a first config, with a seat for each local server and each provider that has a key.
// It keeps the seats of the built-in config, which need none.
func Starter(servers []LocalServer, getenv func(string) string) string {
	var b strings.Builder
	b.WriteString(starterHead)
	ladder := make([]string, len(servers))
	for i, s := range servers {
		ladder[i] = strconv.Quote(s.Model)
		s.write(&b)
	}
	for _, p := range catalogue.BuiltIn().Providers {
		switch variable := keyVariable(&p, getenv); {
		case p.Models == "":
		case strings.TrimSpace(getenv(variable)) != "":
			fmt.Fprintf(&b, "  - name: %q\n    provider: %s\n    api_key_env: %s", p.Models, p.Name, variable)
			if p.OwnClients != nil {
				b.WriteString("  # add forward_auth: true to prefer the caller's own login")
			}
			b.WriteString("\n")
		case p.OwnClients != nil:
			fmt.Fprintf(&b, "  - name: %q\n    provider: %s  # with the caller's own credential, unless $%s is set\n", p.Models, p.Name, variable)
		}
	}
	b.WriteString("\n# The ladders: when a seat fails or cannot do what is asked, these are tried in order.\n")
	if len(ladder) == 0 {
		b.WriteString("# fallbacks:\n#   \"claude-*\": [gpt-5.5]  # needs a key for that seat\n")
	} else {
		b.WriteString("fallbacks:\n")
		if len(ladder) > 1 {
			fmt.Fprintf(&b, "  %s: [%s]\n", ladder[0], strings.Join(ladder[1:], ", "))
		}
		fmt.Fprintf(&b, "  \"claude-*\": [%s]\n", strings.Join(ladder, ", "))
	}
	return b.String() + starterTail
}

func (s LocalServer) write(b *strings.Builder) {
	const ollamaPort = 11434
	fmt.Fprintf(b, "  - name: %q\n    api_base: %q\n", s.Model, s.URL)
	switch a, _ := parseAddress(s.URL, &catalogue.Provider{}); { // loading the config reports a bad one
	case a.port == ollamaPort:
		b.WriteString("    provider: ollama\n    context_window: 4096  # Ollama's default, too small for an agent: raise it there and here\n")
	case isBridgePort(a.port):
		b.WriteString("    provider: local  # on this port, taken for a bridge that runs tools itself; if it is not, add host_tools: false\n")
	default:
		b.WriteString("    provider: local\n")
	}
}
