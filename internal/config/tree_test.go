package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanConfig = `port: 5000
models:
  - name: "4.10"
    provider: local
    api_base: http://127.0.0.1:8080
    private: true
    context_window: 128000
  # the spare
  - name: zoë
    provider: local
    api_base: http://127.0.0.1:8080
    private: true
    context_window: 128000
fallbacks:
  "4.10": [zoë]
`

func outlineOf(c *Config) string {
	text := fmt.Sprintln(c.Port, ladderOf(c, "4.10"))
	for _, s := range c.Seats {
		text += fmt.Sprintln(s.Name, s.Provider, s.URL(Chat, Generate, s.Model), s.Private, s.ContextWindow)
	}
	return text
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanConfig) }

func TestConfigsAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
		return text
	}
	want := outlineOf(mustParse(t, cleanConfig))
	for name, text := range map[string]string{
		"CRLF": edited("\n", "\r\n"), "CR": edited("\n", "\r"), "BOM": "\ufeff" + cleanConfig,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"no last newline": strings.TrimSpace(cleanConfig), "trailing blanks": edited("\n", " \t\n"), "tab after colon": edited(": ", ":\t"),
		"tab on an empty line": edited("fallbacks", "\t\nfallbacks"), "comments": edited("\n", " # note\n"),
		"document markers": "%YAML 1.2\n---\n" + cleanConfig + "...\n", "closing dashes": "---\n" + cleanConfig + "---\n",
		"all indented": "  " + edited("\n", "\n  "), "list not indented": edited("\n  - ", "\n- ", "\n    ", "\n  "),
		"yes": edited("true", "yes"), "On": edited("true", "On"), "quoted true": edited("true", `"True"`),
		"quoted numbers": edited("128000", `"128000"`, "5000", "'5000'"), "underscores": edited("128000", "128_000"),
		"float": edited("128000", "1.28e5"), "leading zero": edited("5000", "05000"),
		"bare 4.10": edited(`"4.10"`, "4.10"), "tagged": edited(`"4.10"`+"\n", "!!str 4.10\n"), "lone fallback": edited("[zoë]", "zoë"),
		"no scheme": edited("http://", ""), "whole endpoint": edited(":8080", ":8080/v1/chat/completions"),
		"empty sections": cleanConfig + "agents:\npools:\nforeign_tools:\n",
		"anchors and merges": `x-near: &near {provider: local, api_base: "http://127.0.0.1:8080", private: false}
x-size: &size {context_window: 128000, provider: xai}
port: 5000
models:
  - &first
    name: 4.10
    private: true
    <<: [*near, *size]
  - <<: *first
    name: &spare zoë
fallbacks: {4.10: [*spare]}`,
		"JSON": "{\n\t" + `"port":5000,"models":[{"name":"4.10","provider":"local","api_base":"http:\/\/127.0.0.1:8080","private":true,"context_window":128000},` + "\n\t" +
			`{"name":"zo\u00eb","provider":"local","api_base":"127.0.0.1:8080","private":true,"context_window":128000}],"fallbacks":{"4.10":["zoë"]}}`,
	} {
		t.Run(name, func(t *testing.T) { same(t, "config", outlineOf(mustParse(t, text)), want) })
	}
}

func TestBrokenYAMLNamesTheCause(t *testing.T) {
	noBOM, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(cleanConfig)
	for _, c := range []struct{ text, want string }{
		{edited("\n  - ", "\n\t- ", "\n    ", "\n\t\t"), ":3: this line is indented with a tab"},
		{edited("    private", "\tprivate"), ":6: this line is indented with a tab"},
		{edited("    private", "\u00a0\u00a0\u00a0\u00a0private"), "non-breaking spaces"},
		{edited(`"4.10"`, "“4.10”"), ":3: the name of a seat must be 1 to 200 bytes of printable UTF-8, with no curly quotes"},
		{edited("ë", "\xeb"), "printable UTF-8"},
		{edited("provider: ", "provider:\u00a0"), ":4: this line has non-breaking spaces"},
		{"```yaml\n" + cleanConfig + "```\n", ":1: this line is a Markdown fence"},
		{noBOM, "save it as UTF-8"},
		{edited("port: 5000", "port:5000"), ":1: a key needs a space after its colon"},
		{edited("128000", "128,000"), ":7: context_window must be a whole number"},
		{edited("128000", "128.000"), ":7: context_window must be a whole number"},
		{cleanConfig + "model_aliases:\n  *-mini: zoë\n", "a name that starts with * needs quotes"},
		{cleanConfig + "---\nport: 1\n", ":17: a second YAML document"},
		{edited("\n", "\r\n", "    private: true\n    context_window: 128000\nf", "    privat: true\r\nf"), ":12: unknown key"},
	} {
		if got := problemsOf(t, c.text).Error(); !strings.Contains(got, c.want) {
			t.Errorf("want %q in:\n%s", c.want, got)
		}
	}
}

func TestBombsAreRefused(t *testing.T) {
	repeat := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	laughs := "x-0: &a0 [x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("x-%d: &a%[1]d %s\n", i, repeat(fmt.Sprint("*a", i-1), 9))
	}
	wide := "x-l: &l " + repeat("seed", 2000) + "\nx-s: &s {name: a, quirks: {refuses: *l}}\nmodels: " + repeat("*s", 2000)
	for want, text := range map[string]string{
		"must be a single value":  laughs + oneSeat + "foreign_tools: *a39",
		"anchors expand to more":  wide,
		"no anchor of this name":  "models: &m [*m]",
		"nested too deeply":       "models: " + strings.Repeat("[", 10_000),
		"this is nested too deep": strings.Repeat("- ", 10_000),
		"more than 10000 keys":    "a:\n" + strings.Repeat("  k:\n  - v: 1\n", 10_001),
		"a key is longer than":    strings.Repeat("k", 1000) + ": [1]",
		"larger than 2 MiB":       oneSeat + strings.Repeat("#", maxFileSize),
	} {
		if got := problemsOf(t, text).Error(); !strings.Contains(got, want) {
			t.Errorf("want %q in: %.500s", want, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{cleanConfig, manySeats(2), builtIn, strings.ReplaceAll(everyKey(f), "_file", "_env"), "x-a: &a {provider: xai}\nmodels:\n- <<: *a\n  name: |\n    a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "_file") {
			t.Skip("it would read files of this machine")
		}
		c, err := parse(text, "AGENT_KEY=k")
		if err != nil {
			if problems, ok := errors.AsType[Problems](err); !ok || strings.Count(err.Error(), "\n") != len(problems)-1 {
				t.Fatalf("want one line for each problem, got %q", err)
			}
			return
		}
		for _, name := range c.Names() {
			ladder, ok := c.Resolve(strings.ReplaceAll(name, "*", "x"))
			if !ok {
				if !isGlob(name) {
					t.Fatalf("%q is listed and does not resolve", name)
				}
				continue
			}
			for _, step := range ladder.Steps {
				s, model := step[0].Seat, step[0].Model
				if u := s.URL(s.Wire(model, Chat, true).Dialect, Generate, model); u.Host == "" || u.Path == "" {
					t.Fatalf("%q has the URL %q", name, u)
				}
			}
		}
	})
}
