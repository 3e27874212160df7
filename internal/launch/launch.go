// Package launch knows how to point each coding agent at proxyd by arguments and environment alone,
// so that the agent's own files stay as they are.
package launch

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// KeyVariable holds the agent's proxyd key, which in an argument would show in the list of processes.
const KeyVariable = "PROXYD_KEY"

// placeholder is the credential of a client that will not start without one.
const placeholder = "proxyd"

// Target is the proxyd that a client is to use.
type Target struct {
	URL        *url.URL
	Agent, Key string // the key is empty where proxyd asks for none

	// Model, if set, takes all of the client's requests. Window is its size in tokens, if known.
	Model  string
	Window int64
	Models []string // the names to offer, none of them a pattern

	// UsesLogin is set if some seat is sent the client's own credential, which a placeholder would displace.
	UsesLogin bool
	// OnlyAnthropic is set if no other vendor can answer.
	OnlyAnthropic bool

	CAFile, CertFile, KeyFile string // PEM files, or empty
}

// Client is a coding agent that proxyd can start.
type Client struct {
	Program string
	Agent   string // the name that proxyd knows it by
	Dialect string
	// DefaultPrefix starts the name of the model that it asks for by default. It is empty if it has none.
	DefaultPrefix string
	// PresentsCertificate is set if it can do mutual TLS.
	PresentsCertificate bool

	recipe func(*command, *Target)
}

// Clients lists them all.
func Clients() []Client {
	return []Client{
		{Program: "claude", Agent: "claude-code", Dialect: "messages", DefaultPrefix: "claude-opus-", PresentsCertificate: true, recipe: claudeCode},
		{Program: "codex", Agent: "codex", Dialect: "responses", DefaultPrefix: "gpt-", recipe: codex},
		{Program: "gemini", Agent: "gemini-cli", Dialect: "gemini", DefaultPrefix: "gemini-", recipe: geminiCLI},
		{Program: "opencode", Agent: "opencode", Dialect: "chat", recipe: opencode},
	}
}

// Prepare returns the arguments that go before the user's own, and the variables to lay over the user's.
func (c Client) Prepare(t *Target, getenv func(string) string) (args, env []string) {
	cmd := &command{getenv: getenv}
	c.recipe(cmd, t)
	if t.Key != "" {
		cmd.set(KeyVariable, t.Key)
	}
	// An HTTP proxy that the user has for the internet cannot reach this machine's loopback.
	direct := join(",", cmp.Or(getenv("no_proxy"), getenv("NO_PROXY")), t.URL.Hostname())
	if !strings.HasPrefix(direct, "*,") { // a lone * covers every host already
		cmd.set("NO_PROXY", direct)
		cmd.set("no_proxy", direct)
	}
	return cmd.args, cmd.env
}

// command is what a recipe builds.
type command struct {
	getenv    func(string) string
	args, env []string
}

// set does nothing with an empty value.
func (c *command) set(name, value string) {
	if value != "" {
		c.env = append(c.env, name+"="+value)
	}
}

// headers lists the lines that tell proxyd who calls. They leave the client's own credential its usual place.
func (t *Target) headers() []string {
	lines := []string{"x-sanctum-agent: " + t.Agent}
	if t.Key != "" {
		lines = append(lines, "x-sanctum-key: "+t.Key)
	}
	return lines
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
