package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"proxyd/internal/catalogue"
	"proxyd/internal/config"
	"proxyd/internal/service"
)

// A page asks for a table with `<!-- generated: NAME -->` and `<!-- end -->`. Every table must stand on exactly one page,
// so a new section of the config needs its place in the docs.
func TestDocsTablesMatchTheCode(t *testing.T) {
	tables := map[string]string{"providers": providerTable(), "commands": commandTable(), "flags": flagTables()}
	var root keySchema
	if err := json.Unmarshal([]byte(config.Schema()), &root); err != nil {
		t.Fatal(err)
	}
	root.addTables(tables, "config")

	marked := regexp.MustCompile(`(?s)<!-- generated: (\S+) -->\n.*?<!-- end -->`)
	for name, page := range projectFiles(t, "docs/*.md") {
		keepPage(t, projectRoot+name, page, marked.ReplaceAllStringFunc(page, func(old string) string {
			key := marked.FindStringSubmatch(old)[1]
			table, ok := tables[key]
			if !ok {
				t.Errorf("%s: there is no table %s, or it stands twice", name, key)
				return old
			}
			delete(tables, key)
			return "<!-- generated: " + key + " -->\n\n" + table + "\n<!-- end -->"
		}))
	}
	for key := range tables {
		t.Errorf("no page has <!-- generated: %s -->", key)
	}
}

func markdownHead(titles ...string) string {
	return markdownRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func markdownRow(cells ...string) (row string) {
	for _, cell := range cells {
		row += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
	}
	return row + "|\n"
}

func markdownCode(words ...string) string {
	if strings.Join(words, "") == "" {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// markdownProse sets as code the names in a line of help, and whatever Markdown would take for markup.
func markdownProse(text string) string {
	names := regexp.MustCompile(`[$\w]*[_*][\w*]*|\bx-sanctum-[\w-]+|--\w[\w-]*|~/[\w./-]+|\b(true|false)\b`)
	return names.ReplaceAllString(text, "`$0`")
}

// keySchema is the config's JSON Schema, which is made from the tags of its types.
type keySchema struct {
	Description          string
	Type, Enum, Required []string
	AnyOf                []*keySchema
	Items                *keySchema
	Properties           map[string]*keySchema
	Others               json.RawMessage `json:"additionalProperties"`
}

// entry is the schema of each item of a list or value of a map, or nil.
func (s *keySchema) entry() (entry *keySchema) {
	if json.Unmarshal(s.Others, &entry) != nil { // it is absent, or false
		return s.Items
	}
	return entry
}

func (s *keySchema) addTables(tables map[string]string, path string) {
	if entry := s.entry(); entry != nil {
		s = entry
	}
	if s.Properties == nil {
		return
	}
	tables[path] = markdownHead("Key", "Value", "Meaning")
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(key string) bool { return slices.Contains(s.Required, key) })
	for i, key := range slices.Concat(s.Required, optional) {
		field := s.Properties[key]
		value := field.value()
		if i < len(s.Required) {
			value += ", required"
		}
		meaning := markdownProse(field.Description)
		if first, rest, _ := strings.Cut(meaning, " "); slices.Contains(field.Enum, first) {
			meaning = markdownCode(first) + " " + rest
		}
		tables[path] += markdownRow(markdownCode(key), value, meaning)
		field.addTables(tables, path+"."+key)
	}
}

func (s *keySchema) value() string {
	const mostListed = 10
	switch {
	case len(s.AnyOf) > 0 && s.AnyOf[0].Items != nil: // a list, or its lone item
		return s.AnyOf[0].value()
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].value() + " or " + s.AnyOf[1].value()
	case s.Items != nil && len(s.Items.Enum) > 0 && len(s.Items.Enum) <= mostListed:
		return "list of " + s.Items.value()
	case s.Items != nil:
		return "list"
	case len(s.Enum) > 0 && len(s.Enum) <= mostListed:
		return markdownCode(s.Enum...)
	case len(s.Type) == 0:
		return "any"
	}
	return cmp.Or(map[string]string{"string": "text", "object": "map"}[s.Type[0]], s.Type[0])
}

func providerTable() string {
	table := markdownHead("`provider`", "Default `api_base`", "Dialect", "Key variable", "Bills for use")
	for _, p := range catalogue.BuiltIn().Providers {
		variables, bills := markdownCode(p.KeyVariables()...), "yes"
		if len(p.Hosts) == 0 && !strings.HasPrefix(p.APIBase, "https://") { // a variable goes only to its provider's hosts
			variables = "none"
		}
		if p.Free {
			bills = "no"
		}
		table += markdownRow(markdownCode(p.Name), cmp.Or(markdownCode(p.APIBase), "required"), markdownCode(p.Dialect), variables, bills)
	}
	return table
}

// runnable lists the commands under one, less those that only group others.
func runnable(parent *cobra.Command) (commands []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.HasSubCommands() || cmd.Flags().HasFlags() {
			commands = append(commands, cmd)
		}
		commands = append(commands, runnable(cmd)...)
	}
	return commands
}

func commandTable() string {
	table := markdownHead("Command", "What it does")
	for _, cmd := range runnable(newRootCommand()) {
		table += markdownRow(markdownCode(strings.ReplaceAll(cmd.UseLine(), " [flags]", "")), markdownProse(cmd.Short))
	}
	return table
}

func flagTables() string {
	table := markdownHead("Command", "Flag", "Meaning")
	for _, cmd := range runnable(newRootCommand()) {
		name := markdownCode(strings.TrimPrefix(cmd.CommandPath(), "proxyd "))
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			switch usage = markdownProse(usage); f.DefValue {
			case "", "0", "0s", "false", "[]":
			case service.Native(runtime.GOOS):
				usage += " (default: this system's)"
			default:
				usage += fmt.Sprintf(" (default `%s`)", strings.Trim(f.DefValue, "[]"))
			}
			table += markdownRow(name, markdownCode(strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(strings.TrimSuffix(value, "Array")))), usage)
			name = ""
		})
	}
	return table
}
