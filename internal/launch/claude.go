package launch

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const claudeHeaders = "ANTHROPIC_CUSTOM_HEADERS"

func claudeCode(c *command, t *Target) error {
	settings, err := takeClaudeSettings(c, t.Project)
	if err != nil {
		return err
	}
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
	theirs, inSettings := settings.Env[claudeHeaders].(string)
	headers := c.headersAfter(strings.Split(cmp.Or(theirs, c.getenv(claudeHeaders)), "\n"), "\n")
	if c.set(claudeHeaders, headers); inSettings {
		route[claudeHeaders], settings.holdsSecrets = headers, true
	}
	for name, value := range route {
		c.env = append(c.env, name+"="+value)
	}
	if err := settings.give(c, route, t.StatusLine); err != nil {
		return err
	}
	if !t.UsesLogin && c.getenv("ANTHROPIC_API_KEY") == "" {
		c.set("ANTHROPIC_AUTH_TOKEN", placeholder)
	}
	if !t.OnlyAnthropic { // only Anthropic gives the verdicts that auto mode asks a server for
		c.suggest("CLAUDE_CODE_AUTO_MODE_SERVER", "0")
	}
	c.suggest("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
	tellClaudeTheWindow(c, t)
	c.set("NODE_EXTRA_CA_CERTS", t.CAFile)
	c.set("CLAUDE_CODE_CLIENT_CERT", t.CertFile)
	c.set("CLAUDE_CODE_CLIENT_KEY", t.KeyFile)
	return nil
}

// tellClaudeTheWindow goes two ways. Claude Code takes a window only for a name that it does not know.
// For a Claude name, it can only be told when to compact.
func tellClaudeTheWindow(c *command, t *Target) {
	const (
		least, most = 100_000, 1_000_000 // it accepts no compaction window outside these
		forSummary  = 20_000             // its percentage is of the window less this
		heldBack    = 33_000             // it compacts this far short of the window
	)
	if t.Window <= 0 {
		return
	}
	c.suggest("CLAUDE_CODE_MAX_CONTEXT_TOKENS", strconv.FormatInt(t.Window, 10))
	isClaudeName := t.Model == "" || strings.Contains(t.Model, "claude") || slices.Contains([]string{"fable", "opus", "sonnet", "haiku"}, t.Model)
	if !isClaudeName || t.Window >= most {
		return
	}
	c.suggest("CLAUDE_CODE_AUTO_COMPACT_WINDOW", strconv.FormatInt(max(t.Window, least), 10))
	if t.Window < least {
		compactAt := max(t.Window-heldBack, t.Window*3/4)
		c.suggest("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", strconv.FormatInt(max(100*compactAt/(least-forSummary), 1), 10))
	}
}

// ClaudeCodeCaller reads, from the environment that Claude Code gives its status line, where it sends requests
// and the headers by which proxyd knows it. The URL is nil if the environment has none.
func ClaudeCodeCaller(getenv func(string) string) (*Target, http.Header) {
	h := http.Header{"User-Agent": {"claude-code (proxyd statusline)"}}
	if token := strings.TrimSpace(getenv("ANTHROPIC_AUTH_TOKEN")); token != "" {
		h.Set("Authorization", "Bearer "+token)
	}
	if key := strings.TrimSpace(getenv("ANTHROPIC_API_KEY")); key != "" {
		h.Set("X-Api-Key", key)
	}
	for line := range strings.Lines(getenv(claudeHeaders)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			h.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	address, err := url.Parse(strings.TrimRight(getenv("ANTHROPIC_BASE_URL"), "/"))
	if err != nil || address.Host == "" {
		return &Target{}, h
	}
	return &Target{URL: address, CAFile: getenv("NODE_EXTRA_CA_CERTS"), CertFile: getenv("CLAUDE_CODE_CLIENT_CERT"), KeyFile: getenv("CLAUDE_CODE_CLIENT_KEY")}, h
}
