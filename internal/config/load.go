package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	pathVariable = "SANCTUM_PROXY_CONFIG"
	defaultPath  = "~/.sanctum/sanctum-proxy/config.yaml"

	maxFileSize = 2 << 20
	// maxValues bounds what anchors can expand to.
	maxValues = 1 << 20
)

const builtIn = `
models:
  - {name: "claude-*", provider: anthropic}
  - {name: "gpt-*", provider: openai}
  - {name: "gemini-*", provider: gemini}
`

// Locate returns the file that Load reads, or would read if it existed, and whether the flag or the
// environment named it.
func Locate(flagPath string) (path string, named bool) {
	given := cmp.Or(flagPath, os.Getenv(pathVariable))
	path = cmp.Or(given, defaultPath)
	if full, err := absolute(path, "."); err == nil {
		path = full
	}
	return path, given != ""
}

// Load reads the config that the flag names, else $SANCTUM_PROXY_CONFIG, else the default path.
// If none was named and the last is absent, it returns the built-in config.
// When the file's content is at fault, the error is a Problems.
func Load(flagPath string) (*Config, error) {
	path, named := Locate(flagPath)
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("cannot find %s without a home directory: give a full path with --config", path)
	}
	if _, err := os.Lstat(path); !named && errors.Is(err, fs.ErrNotExist) {
		return loadBuiltIn(filepath.Dir(path))
	}
	text, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("read config %s: %w", path, err)
	}
	return Parse(path, text)
}

// LoadSettings is Load, but if the config is refused for anything other than its top-level settings, it returns
// those alone. A key must be revocable while the config is broken, and a new key or catalogue may be the cure.
// Unneeded names further keys whose faults do not matter.
func LoadSettings(flagPath string, unneeded ...string) (*Config, error) {
	c, err := Load(flagPath)
	if _, refused := errors.AsType[Problems](err); !refused {
		return c, err
	}
	path, _ := Locate(flagPath)
	text, readErr := readFile(path)
	l := &loader{dir: filepath.Dir(path), getenv: os.Getenv, config: &Config{Path: path}}
	l.skipped = append([]string{"models", "fallbacks", "pools", "model_aliases", "agents", "rules", "teams", "alerts"}, unneeded...)
	var file configFile
	if readErr != nil || !l.read(text, &file) {
		return nil, err
	}
	if l.settings(&file); len(l.problems) > 0 {
		return nil, err
	}
	return l.config, nil
}

// Parse validates text as the content of the file at path, which anchors relative paths.
func Parse(path string, text []byte) (*Config, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("locate config: %w", err)
	}
	l := &loader{dir: filepath.Dir(path), getenv: os.Getenv, config: &Config{Path: path, files: []string{path}}}
	return l.load(text)
}

// loadBuiltIn ignores keys in the environment: nobody has asked for them to be spent.
func loadBuiltIn(dir string) (*Config, error) {
	l := &loader{dir: dir, getenv: func(string) string { return "" }, config: &Config{}}
	c, err := l.load([]byte(builtIn))
	if err != nil {
		return nil, err
	}
	c.Warnings = nil
	return c, nil
}

// loader builds one Config. It goes on after an error, so that all of them show at once.
type loader struct {
	dir      string
	getenv   func(string) string
	config   *Config
	problems Problems
	anchors  map[string]*node
	values   int

	withoutCatalogue bool
	skipped          []string // top-level keys that are not read
}

func (l *loader) load(text []byte) (*Config, error) {
	var file configFile
	if l.read(text, &file) {
		l.settings(&file)
		l.alerts(file.Alerts)
		l.teams(file.Teams)
		l.agentKeysAndLimits(file.Agents)
		l.seats(file.Models)
		if !l.withoutCatalogue {
			l.catalogue(&file)
		}
		l.ladders(&file)
		l.rules(file.Rules)
		l.agentReach(file.Agents)
		l.expectIssuedKeys(&file)
		l.guardListener(&file)
		l.review(&file)
	}
	if len(l.problems) > 0 {
		if peer := PeerOf(decodeText(text)); peer != "" {
			return nil, Problems{{l.config.Path, 0, "this is a config of " + peer + ", not of proxyd: proxyd import FILE prints one made from it"}}
		}
		return nil, inOrder(l.problems)
	}
	l.config.Warnings = inOrder(l.config.Warnings)
	slices.Sort(l.config.files)
	l.config.files = slices.Compact(l.config.files)
	return l.config, nil
}

func (l *loader) read(text []byte, into *configFile) bool {
	if len(text) > maxFileSize {
		return l.fail(0, "%v", errTooLarge)
	}
	l.anchors = map[string]*node{}
	source := decodeText(text)
	if strings.Contains(source, "\x00") {
		return l.fail(0, "this is not text, or is UTF-16 with no byte order mark: save it as UTF-8")
	}
	root := l.parseTree(source)
	if root != nil {
		root.members = slices.DeleteFunc(root.members, func(m member) bool { return slices.Contains(l.skipped, m.key) })
	}
	return root != nil && l.decode(root, "the config", root.line, into) && l.values <= maxValues
}

// countValue counts one value against maxValues, and reports whether it fits.
func (l *loader) countValue() bool {
	if l.values++; l.values == maxValues+1 {
		l.fail(0, "anchors expand to more than %d values", maxValues)
	}
	return l.values <= maxValues
}

// path makes a setting's path absolute. It is empty if the setting is.
func (l *loader) path(o opt[string]) string {
	if !o.valid {
		return ""
	}
	path, err := absolute(o.value, l.dir)
	if err != nil {
		l.fail(o.line, "cannot expand ~: %v", err)
	}
	return path
}

// watchedPath is path for a file whose content matters.
func (l *loader) watchedPath(o opt[string]) string {
	path := l.path(o)
	if path != "" {
		l.config.files = append(l.config.files, path)
	}
	return path
}

func absolute(path, dir string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

var errTooLarge = errors.New("the file is larger than 2 MiB")

// readFile reads a file of bounded size.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = f.Close() }()
	content, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, errTooLarge
	}
	return content, withoutPath(err)
}

// withoutPath leaves the path out of a file error, since people paste keys where paths belong.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// decodeText reads a file as editors save it: with or without a byte order mark, and with any line ending.
func decodeText(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content) // bad bytes become U+FFFD, never an error
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}
