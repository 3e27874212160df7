package config

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"proxyd/internal/llm"
)

func validate(t *testing.T, text string) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema()))
	if err == nil {
		err = compiler.AddResource(SchemaName, document)
	}
	if err != nil {
		t.Fatal(err)
	}
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(SchemaName).Validate(value)
}

func TestSchemaAcceptsWhatLoads(t *testing.T) {
	starter, _ := Starter([]LocalModel{{Name: "a", URL: "localhost:11434"}, {Name: "b", URL: "localhost:3456"}}, func(string) string { return "key" })
	for _, text := range []string{everyKey(t), builtIn, cleanConfig, starter, oneSeat + "x-a: 1\nfallbacks: {a: a}\nagents:\n  b:\n"} {
		if err := validate(t, text); err != nil {
			t.Errorf("%v\nin:\n%s", err, text)
		}
	}
}

func TestSchemaRefusesWhatDoesNot(t *testing.T) {
	for _, text := range []string{
		"port: 1", "models: [{name: a}]", "models: [{name: a, provider: nobody}]", oneSeat + "prot: 1", oneSeat + "port: 70000", oneSeat + "banner: 3",
		withKeys("host_tool: true"), withKeys("max_tokens: 0"), withKeys("price: {input: -1}"), withKeys("quirks: {refuses: [nothing]}"),
		oneSeat + "agents: {a: {tool_owner: me}}", oneSeat + "fallbacks: {a: {b: c}}",
	} {
		if len(problemsOf(t, text)) > 0 && validate(t, text) == nil {
			t.Errorf("the schema accepts:\n%s", text)
		}
	}
}

func TestEveryKeyIsDescribedAndTried(t *testing.T) {
	sample := everyKey(t)
	for _, file := range []any{configFile{}, seatFile{}, priceFile{}, llm.Quirks{}, agentFile{}, teamFile{}, ruleFile{}, whenFile{}, alertFile{}} {
		for field := range reflect.TypeOf(file).Fields() {
			if key := field.Tag.Get("yaml"); field.Tag.Get("doc") == "" || !strings.Contains(sample, key+":") {
				t.Errorf("%s needs a doc tag, and a place in testdata/every-key.yaml", key)
			}
		}
	}
}
