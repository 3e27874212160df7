package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// claudeSettings is what the user has told Claude Code, in its files and with --settings.
type claudeSettings struct {
	Env        map[string]any `json:"env"`
	StatusLine *statusLine    `json:"statusLine"`

	given        object // the user's --settings, of which Claude Code takes only one
	holdsSecrets bool   // so it may not go in an argument
}

// object is JSON of the user's, kept as it is.
type object map[string]json.RawMessage

type statusLine struct {
	Type    string  `json:"type"`
	Command string  `json:"command"`
	Padding float64 `json:"padding,omitempty"`
	Refresh float64 `json:"refreshInterval,omitempty"`
}

// takeClaudeSettings reads them in Claude Code's order, and takes --settings out of the user's arguments.
func takeClaudeSettings(c *command, project string) (*claudeSettings, error) {
	s := &claudeSettings{given: object{}}
	sources, _, limited := cutFlag(c.userArgs, "--setting-sources")
	for _, file := range []struct{ source, path string }{
		{"user", filepath.Join(c.home("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")},
		{"project", filepath.Join(project, ".claude", "settings.json")},
		{"local", filepath.Join(project, ".claude", "settings.local.json")},
	} {
		if text, err := readJSON(file.path); err == nil && (!limited || strings.Contains(sources, file.source)) {
			_ = json.Unmarshal(text, s) // Claude Code reports a broken file itself
		}
	}
	value, rest, given := cutFlag(c.userArgs, "--settings")
	if !given {
		return s, nil
	}
	text, err := []byte(value), error(nil)
	if s.holdsSecrets = !strings.HasPrefix(strings.TrimSpace(value), "{"); s.holdsSecrets {
		text, err = readJSON(value)
	}
	if err == nil {
		err = cmp.Or(json.Unmarshal(text, &s.given), json.Unmarshal(text, s))
	}
	if err != nil {
		return nil, fmt.Errorf("claude's --settings: %w", err)
	}
	c.userArgs = rest
	return s, nil
}

// give passes Claude Code the user's --settings with the variables and proxyd's status line added.
func (s *claudeSettings) give(c *command, variables map[string]string, statusCommand func(after string) string) (err error) {
	all, env := object{}, object{}
	maps.Copy(all, s.given)
	var theirs object
	_ = json.Unmarshal(all["env"], &theirs) // it may be absent
	maps.Copy(env, theirs)
	for name, value := range variables {
		env[name] = json.RawMessage(encode(value))
	}
	all["env"] = json.RawMessage(encode(env))
	// Without a timer, the line would change only when a message ends.
	line := cmp.Or(s.StatusLine, &statusLine{Refresh: 2})
	if !strings.Contains(line.Command, "proxyd statusline") {
		line.Type, line.Command = "command", statusCommand(line.Command)
		all["statusLine"] = json.RawMessage(encode(line))
	}
	value := encode(all)
	if s.holdsSecrets {
		value, err = c.file("settings.json", value)
	}
	c.args = append(c.args, "--settings", value)
	return err
}

func readJSON(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}

// cutFlag returns the last value of a flag, and the arguments without that flag.
func cutFlag(args []string, flag string) (value string, rest []string, found bool) {
	for i := 0; i < len(args); i++ {
		switch joined, isJoined := strings.CutPrefix(args[i], flag+"="); {
		case args[i] == "--":
			return value, slices.Concat(rest, args[i:]), found
		case isJoined:
			value, found = joined, true
		case args[i] == flag && i+1 < len(args):
			i++
			value, found = args[i], true
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest, found
}
