package gemini

import (
	"encoding/json"
	"fmt"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func TestWiden(t *testing.T) {
	for _, c := range [][2]string{
		{`{"type":"OBJECT","properties":{"nullable":{"type":"STRING","nullable":true,"format":"enum","enum":["A"]}},"propertyOrdering":["a"]}`,
			`{"type":"object","properties":{"nullable":{"type":["string","null"],"enum":["A",null]}}}`},
		{`{"type":"ARRAY","min_items":"1","maxItems":"3","example":[1],"items":{"type":"INTEGER","enum":["1","2"]}}`,
			`{"type":"array","minItems":1,"maxItems":3,"examples":[[1]],"items":{"type":"integer","enum":[1,2]}}`},
		{`{"any_of":[{"type":1},{"ref":"#/defs/a"}],"nullable":true,"defs":{"a":{"type":"NUMBER","nullable":true,"enum":[1,2 ]}}}`,
			`{"anyOf":[{"type":"string"},{"$ref":"#/$defs/a"},{"type":"null"}],"$defs":{"a":{"type":["number","null"],"enum":[1,2,null]}}}`},
	} {
		r := parse(t, `{"contents":[],"tools":[{"functionDeclarations":[{"name":"f","parameters":`+c[0]+`}]}]}`)
		same(t, string(r.Tools[0].Schema), c[1])
	}
}

func narrowed(t *testing.T, schema string) (string, llm.Notes) {
	t.Helper()
	root, err := new(rawjson.Doc).Parse([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	var w rawjson.Writer
	var notes llm.Notes
	newNarrower(&notes).narrow(&w, root)
	return string(w.Buf), notes
}

func TestNarrow(t *testing.T) {
	for _, c := range [][3]string{
		{`{"$schema":"s","$comment":"c","type":"object","propertyNames":{},"properties":{"$comment":{"type":"array","uniqueItems":true}},"required":["$comment","gone"]}`,
			`{"type":"OBJECT","properties":{"$comment":{"type":"ARRAY","items":{}}},"required":["$comment"]}`,
			"[schema($comment) schema(propertyNames) schema(uniqueItems) schema(required)]"},
		{`{"type":["string","null"],"format":"uri"}`, `{"type":"STRING","nullable":true}`, "[schema(format)]"},
		{`{"type":["string","number"]}`, `{"anyOf":[{"type":"STRING"},{"type":"NUMBER"}]}`, "[]"},
		{`{"oneOf":[{"const":"a"},{"type":"integer","enum":[1,2]}]}`, `{"anyOf":[{"enum":["a"],"type":"STRING"},{"type":"INTEGER"}]}`, "[schema(oneOf->anyOf) schema(enum)]"},
		{`{"items":{"$ref":"#/$defs/a~1b","description":"near"},"$defs":{"a/b":{"type":"string","description":"far"}}}`, `{"items":{"description":"near","type":"STRING"}}`, "[]"},
		{`{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}}}`, `{"type":"OBJECT","properties":{"next":{}}}`, "[schema($ref)]"},
		{`{"allOf":[{"properties":{"a":true},"required":["a"]},{"properties":{"b":{}},"required":["a","b"]}]}`, `{"properties":{"a":{},"b":{}},"required":["a","b"]}`, "[schema(allOf)]"},
	} {
		got, notes := narrowed(t, c[0])
		same(t, got, c[1])
		same(t, notes, c[2])
	}
}

func TestInliningIsBounded(t *testing.T) {
	schema := `{"$ref":"#/$defs/d0","$defs":{`
	for i := range 40 {
		schema += fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}},`, i, i+1)
	}
	got, notes := narrowed(t, schema+`"d40":{}}}`)
	if len(got) > growthAllowance || !json.Valid([]byte(got)) {
		t.Errorf("%d bytes, valid: %v", len(got), json.Valid([]byte(got)))
	}
	same(t, notes, "[schema($ref)]")
}
