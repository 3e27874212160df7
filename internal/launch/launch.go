// Package launch knows how to point each coding agent at proxyd by arguments and environment alone,
// so that the agent's own files stay as they are.
package launch

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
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
	// ConfigID names the config that the daemon must serve. It is empty for a shared server.
	ConfigID string
	// Project is the directory that the client starts in.
	Project string

	// Model, if set, is the client's model, and takes its requests for names that proxyd does not know.
	// If Chosen by the user, it takes those for all of the client's built-in names.
	Model  string
	Chosen bool
	Window int64    // in tokens, if known
	Models []string // the names to offer, none of them a pattern

	// UsesLogin is set if some seat is sent the client's own credential, which a placeholder would displace.
	// UsesChatGPT is set if that seat takes a ChatGPT login.
	UsesLogin, UsesChatGPT bool
	// OnlyAnthropic is set if no other vendor can answer.
	OnlyAnthropic bool

	CAFile, CertFile, KeyFile string // PEM files, or empty

	// StatusLine returns the shell command that prints proxyd's status line after that of the user's own command, if any.
	StatusLine func(after string) string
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

	builtIn string // globs for the models that it picks by itself
	recipe  func(*command, *Target) error
}

// ClaudeCode is the client that has a status line.
func ClaudeCode() Client {
	return Client{
		Program: "claude", Agent: "claude-code", Dialect: "messages", DefaultPrefix: "claude-opus-", PresentsCertificate: true,
		builtIn: "claude-*", recipe: claudeCode,
	}
}

// Clients lists them all.
func Clients() []Client {
	return []Client{
		ClaudeCode(),
		{Program: "codex", Agent: "codex", Dialect: "responses", DefaultPrefix: "gpt-", builtIn: "gpt-* codex-*", recipe: codex},
		{Program: "gemini", Agent: "gemini-cli", Dialect: "gemini", DefaultPrefix: "gemini-", builtIn: "gemini-*", recipe: geminiCLI},
		{Program: "opencode", Agent: "opencode", Dialect: "chat", recipe: opencode},
		{Program: "pi", Agent: "pi", Dialect: "chat", recipe: pi},
	}
}

// Start is how to start a client.
type Start struct {
	Args []string // the user's own among them
	Env  []string // to lay over the user's

	tempDir string
}

// Close removes the files that were written for the client.
func (s Start) Close() {
	if s.tempDir != "" {
		_ = os.RemoveAll(s.tempDir) // the system clears its temporary folder in the end
	}
}

// Prepare adds to the user's arguments and variables. The caller must Close the result.
func (c Client) Prepare(t *Target, args []string, getenv func(string) string) (Start, error) {
	cmd := &command{getenv: getenv, userArgs: args, headers: c.headers(t)}
	if err := c.recipe(cmd, t); err != nil {
		Start{tempDir: cmd.tempDir}.Close()
		return Start{}, err
	}
	cmd.set(KeyVariable, t.Key)
	// An HTTP proxy that the user has for the internet cannot reach this machine's loopback.
	direct := join(",", cmp.Or(getenv("no_proxy"), getenv("NO_PROXY")), t.URL.Hostname())
	if t.ConfigID != "" && !strings.HasPrefix(direct, "*,") { // a lone * covers every host already
		cmd.set("NO_PROXY", direct)
		cmd.set("no_proxy", direct)
	}
	return Start{slices.Concat(cmd.args, cmd.userArgs), cmd.env, cmd.tempDir}, nil
}

type header struct{ name, value string }

const keyHeader = "x-sanctum-key"

// headers tell proxyd who calls, and from where. They leave the client's own credential its usual place.
// One with no value is not sent, but still displaces what an outer run has left in the environment.
func (c Client) headers(t *Target) []header {
	escape := func(text string) string { return strings.ReplaceAll(url.PathEscape(text), "%2F", "/") }
	builtIn := ""
	if t.Chosen {
		builtIn = c.builtIn
	}
	return []header{
		{"x-sanctum-agent", t.Agent}, {keyHeader, t.Key}, {"x-sanctum-config", t.ConfigID},
		{"x-sanctum-project", escape(filepath.ToSlash(t.Project))}, {"x-sanctum-model", escape(t.Model)}, {"x-sanctum-model-for", builtIn},
	}
}

// command is what a recipe builds.
type command struct {
	getenv   func(string) string
	userArgs []string
	headers  []header

	args, env []string
	tempDir   string
}

// set does nothing with an empty value.
func (c *command) set(name, value string) {
	if value != "" {
		c.env = append(c.env, name+"="+value)
	}
}

// suggest sets a variable unless the user has.
func (c *command) suggest(name, value string) { c.set(name, cmp.Or(c.getenv(name), value)) }

// sent yields the headers that have a value.
func (c *command) sent(yield func(name, value string) bool) {
	for _, h := range c.headers {
		if h.value != "" && !yield(h.name, h.value) {
			return
		}
	}
}

// headersAfter joins the user's own "name: value" lines and proxyd's, which replace any of the same name.
func (c *command) headersAfter(own []string, separator string) string {
	lines := slices.DeleteFunc(own, func(line string) bool {
		name, _, _ := strings.Cut(line, ":")
		return slices.ContainsFunc(c.headers, func(h header) bool {
			return strings.EqualFold(h.name, strings.TrimSpace(name)) && (h.name != keyHeader || h.value != "")
		})
	})
	for name, value := range c.sent {
		lines = append(lines, name+": "+value)
	}
	return join(separator, lines...)
}

// home returns a client's folder: the one that a variable names, else the usual one in the user's home.
func (c *command) home(variable, usual string) string {
	home, _ := os.UserHomeDir() // without one, nothing is found there
	return cmp.Or(c.getenv(variable), filepath.Join(home, usual))
}

// file writes the one file that a client is given. Only the user can read it, and it lasts until Close.
func (c *command) file(name, text string) (path string, err error) {
	if c.tempDir, err = os.MkdirTemp("", "proxyd-run-"); err != nil {
		return "", err
	}
	path = filepath.Join(c.tempDir, name)
	return path, os.WriteFile(path, []byte(text), 0o600)
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// encode writes JSON, whose strings are also TOML's.
func encode[T any](value T) string {
	text, _ := json.Marshal(value) // the values here are plain data, which always marshals
	return string(text)
}
