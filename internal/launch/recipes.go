package launch

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

func claudeCode(c *command, t *Target) {
	// The env of its settings files outranks the environment, and --settings outranks those files.
	route := map[string]string{
		"ANTHROPIC_BASE_URL": t.URL.String(), "CLAUDE_CODE_USE_BEDROCK": "", "CLAUDE_CODE_USE_VERTEX": "", "CLAUDE_CODE_USE_FOUNDRY": "",
	}
	if t.Model != "" {
		for _, role := range []string{
			"ANTHROPIC", "ANTHROPIC_DEFAULT_FABLE", "ANTHROPIC_DEFAULT_OPUS", "ANTHROPIC_DEFAULT_SONNET", "ANTHROPIC_DEFAULT_HAIKU", "CLAUDE_CODE_SUBAGENT",
		} {
			route[role+"_MODEL"] = t.Model
		}
	}
	c.args = []string{"--settings", encode(map[string]map[string]string{"env": route})}
	for name, value := range route { // for when a --settings of the user's replaces that one
		c.env = append(c.env, name+"="+value)
	}
	c.set("ANTHROPIC_CUSTOM_HEADERS", join("\n", c.getenv("ANTHROPIC_CUSTOM_HEADERS"), strings.Join(t.headers(), "\n")))
	if !t.UsesLogin && c.getenv("ANTHROPIC_API_KEY") == "" {
		c.set("ANTHROPIC_AUTH_TOKEN", placeholder)
	}
	if !t.OnlyAnthropic { // only Anthropic gives the verdicts that auto mode asks a server for
		c.set("CLAUDE_CODE_AUTO_MODE_SERVER", cmp.Or(c.getenv("CLAUDE_CODE_AUTO_MODE_SERVER"), "0"))
	}
	if t.Window > 0 {
		c.set("CLAUDE_CODE_MAX_CONTEXT_TOKENS", cmp.Or(c.getenv("CLAUDE_CODE_MAX_CONTEXT_TOKENS"), strconv.FormatInt(t.Window, 10)))
	}
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
	c.set("CLAUDE_CODE_CLIENT_CERT", t.CertFile)
	c.set("CLAUDE_CODE_CLIENT_KEY", t.KeyFile)
}

func codex(c *command, t *Target) {
	const provider = "model_providers.proxyd."
	text := func(key, value string) { c.args = append(c.args, "-c", key+"="+encode(value)) }
	text("model_provider", "proxyd")
	text(provider+"name", "proxyd")
	text(provider+"base_url", t.URL.String()+"/v1")
	text(provider+"wire_api", "responses")
	text(provider+"http_headers.x-sanctum-agent", t.Agent)
	if t.Key != "" {
		text(provider+"env_http_headers.x-sanctum-key", KeyVariable)
	}
	if t.UsesLogin && c.getenv("OPENAI_API_KEY") != "" {
		text(provider+"env_key", "OPENAI_API_KEY")
	}
	if t.Model != "" {
		text("model", t.Model)
	}
	if t.Window > 0 {
		c.args = append(c.args, "-c", "model_context_window="+strconv.FormatInt(t.Window, 10))
	}
	c.set("CODEX_CA_CERTIFICATE", t.CAFile)
}

func geminiCLI(c *command, t *Target) {
	c.set("GOOGLE_GEMINI_BASE_URL", t.URL.String())
	c.set("GEMINI_CLI_AUTH_OVERRIDE", "gemini-api-key") // under a Google login it ignores the base URL
	c.set("GEMINI_CLI_CUSTOM_HEADERS", join(",", c.getenv("GEMINI_CLI_CUSTOM_HEADERS"), strings.Join(t.headers(), ",")))
	if !t.UsesLogin {
		c.set("GEMINI_API_KEY", placeholder)
	}
	c.set("GEMINI_MODEL", t.Model)
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
}

func opencode(c *command, t *Target) {
	type provider struct {
		NPM     string `json:"npm"`
		Options struct {
			BaseURL string            `json:"baseURL"`
			Headers map[string]string `json:"headers"`
		} `json:"options"`
		Models map[string]struct{} `json:"models"`
	}
	p := provider{NPM: "@ai-sdk/openai-compatible", Models: map[string]struct{}{t.Model: {}}}
	for _, name := range t.Models {
		p.Models[name] = struct{}{}
	}
	p.Options.BaseURL, p.Options.Headers = t.URL.String()+"/v1", map[string]string{}
	for _, line := range t.headers() {
		name, value, _ := strings.Cut(line, ": ")
		p.Options.Headers[name] = value
	}
	c.set("OPENCODE_CONFIG_CONTENT", encode(struct {
		Provider map[string]provider `json:"provider"`
		Enabled  []string            `json:"enabled_providers"`
		Model    string              `json:"model"`
		Small    string              `json:"small_model"`
	}{map[string]provider{"proxyd": p}, []string{"proxyd"}, "proxyd/" + t.Model, "proxyd/" + t.Model}))
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
}

// encode writes JSON, whose strings are also TOML's.
func encode(value any) string {
	text, _ := json.Marshal(value) // the values here are made of strings, which always marshal
	return string(text)
}
