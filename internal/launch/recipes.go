package launch

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func codex(c *command, t *Target) error {
	const provider = "model_providers.proxyd."
	text := func(key, value string) { c.args = append(c.args, "-c", key+"="+encode(value)) }
	text("model_provider", "proxyd")
	text(provider+"name", "proxyd")
	text(provider+"base_url", t.URL.String()+"/v1")
	text(provider+"wire_api", "responses")
	for name, value := range c.sent {
		if name == keyHeader {
			text(provider+"env_http_headers."+name, KeyVariable)
		} else {
			text(provider+"http_headers."+name, value)
		}
	}
	_, noLogin := os.Stat(filepath.Join(c.home("CODEX_HOME", ".codex"), "auth.json"))
	switch {
	case t.UsesLogin && !t.UsesChatGPT && c.getenv("OPENAI_API_KEY") != "":
		text(provider+"env_key", "OPENAI_API_KEY")
	case t.UsesChatGPT, t.UsesLogin && noLogin == nil: // it sends what `codex login` stored, or asks the user to sign in
		c.args = append(c.args, "-c", provider+"requires_openai_auth=true")
	}
	if t.Model != "" {
		text("model", t.Model)
	}
	if t.Window > 0 {
		c.args = append(c.args, "-c", "model_context_window="+strconv.FormatInt(t.Window, 10))
	}
	c.set("CODEX_CA_CERTIFICATE", t.CAFile)
	return nil
}

func geminiCLI(c *command, t *Target) error {
	c.set("GOOGLE_GEMINI_BASE_URL", t.URL.String())
	c.set("GEMINI_CLI_AUTH_OVERRIDE", "gemini-api-key") // under a Google login it ignores the base URL
	c.set("GEMINI_CLI_CUSTOM_HEADERS", c.headersAfter(strings.Split(c.getenv("GEMINI_CLI_CUSTOM_HEADERS"), ","), ","))
	if !t.UsesLogin {
		c.set("GEMINI_API_KEY", placeholder)
	}
	c.set("GEMINI_MODEL", t.Model)
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
	return nil
}

func opencode(c *command, t *Target) error {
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
	p.Options.BaseURL, p.Options.Headers = t.URL.String()+"/v1", maps.Collect(c.sent)
	c.set("OPENCODE_CONFIG_CONTENT", encode(struct {
		Provider map[string]provider `json:"provider"`
		Enabled  []string            `json:"enabled_providers"`
		Model    string              `json:"model"`
		Small    string              `json:"small_model"`
	}{map[string]provider{"proxyd": p}, []string{"proxyd"}, "proxyd/" + t.Model, "proxyd/" + t.Model}))
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
	return nil
}

// pi learns of a provider only from its own files, or from an extension.
func pi(c *command, t *Target) error {
	const usualWindow, usualOutput = 128_000, 16_384 // pi's own defaults, which an extension has to state
	type model struct {
		ID     string          `json:"id"`
		Name   string          `json:"name"`
		Input  []string        `json:"input"`
		Cost   map[string]int  `json:"cost"`
		Window int64           `json:"contextWindow"`
		Output int64           `json:"maxTokens"`
		Compat map[string]bool `json:"compat"`
	}
	provider := struct {
		BaseURL string            `json:"baseUrl"`
		API     string            `json:"api"`
		Key     string            `json:"apiKey"`
		Headers map[string]string `json:"headers"`
		Models  []model           `json:"models"`
	}{BaseURL: t.URL.String() + "/v1", API: "openai-completions", Key: placeholder, Headers: map[string]string{"x-sanctum-tool-owner": "client"}}
	for name, value := range c.sent { // by way of variables, since pi would run a value that starts with ! as a command
		variable := "PROXYD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		provider.Headers[name] = variable
		c.set(variable, value)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append([]string{t.Model}, t.Models...)))) {
		m := model{
			ID: name, Name: name, Input: []string{"text", "image"}, Window: usualWindow, Output: usualOutput,
			Cost:   map[string]int{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
			Compat: map[string]bool{"sendSessionAffinityHeaders": true},
		}
		if name == t.Model {
			m.Window = cmp.Or(t.Window, m.Window)
		}
		provider.Models = append(provider.Models, m)
	}
	path, err := c.file("proxyd.js", `export default (pi) => pi.registerProvider("proxyd", `+encode(provider)+");\n")
	c.args = []string{"--extension", path, "--provider", "proxyd", "--model", t.Model}
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
	return err
}
