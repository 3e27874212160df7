package schema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const peek = `{"type":"object","required":["path"],"additionalProperties":false,"$defs":{"n":{"type":"integer","minimum":1}},"properties":{
	"path":{"type":"string"},"lines":{"$ref":"#/$defs/n"},"all":{"type":"boolean"},"level":{"enum":[1,2]},"either":{"type":["string","integer"]},
	"note":{"anyOf":[{"type":"integer"},{"type":"null"}]},"list":{"type":"array","items":{"type":"object","properties":{"n":{"type":"number"}}}}}}`

func TestMend(t *testing.T) {
	var c Cache
	for given, want := range map[string]string{
		`{"path":"7","lines":"3","all":"true","level":"2","either":"4"}`: `{"path":"7","lines":3,"all":true,"level":2,"either":"4"}`,
		`{"lines":null,"path":"a","note":null,"all":null}`:               `{"path":"a","note":null}`,
		`{"path":"a","list":"[{\"n\":1}]"}`:                              `{"path":"a","list":[{"n":1}]}`,
		`{"path":"a","list":[{"n":"1.50"},{"n":null}]}`:                  `{"path":"a","list":[{"n":1.50},{}]}`,
		`{"path":null}`: "", `{"path":7}`: "", `{"path":"a","lines":"0"}`: "", `{"path":"a","lines":"3 or 4"}`: "", `{"path":"a","list":"[{"}`: "", `{"file":"a"}`: "",
	} {
		got, fits := c.Mend(peek, []byte(given))
		if !c.Breaks(peek, []byte(given)) || fits != (want != "") || fits && string(got) != want {
			t.Errorf("%s: got %s, %t; want %q", given, got, fits, want)
		}
	}
}

func TestUntypedValuesTakeTheSchemasType(t *testing.T) {
	types := TypesOf(strings.Replace(peek, `"minimum":1`, `"pattern":"(?=x)"`, 1))
	for _, c := range [][3]string{
		{"path", "123", `"123"`}, {"lines", " 3\n", "3"}, {"lines", "three", `"three"`}, {"all", "True", "true"}, {"either", "4", `"4"`},
		{"note", "None", "null"}, {"list", "[{}]", "[{}]"}, {"path", `{"a":1}`, `"{\"a\":1}"`}, {"unknown", "1", `"1"`},
	} {
		if got := string(types.Member(c[0], []byte(c[1]))); got != c[2] {
			t.Errorf("%s=%q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestASchemaFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "s.json")
	if err := os.WriteFile(file, []byte(`{"type":"null"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
		for _, key := range []string{"$ref", "$schema"} {
			if new(Cache).Breaks(fmt.Sprintf(`{%q:%q}`, key, url), []byte("1")) {
				t.Errorf("%s was read", url)
			}
		}
	}
}

func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(items, ",")
}

// costly has pairs of a schema and a value that breaks it, which would take long to find out.
func costly() map[string][2]string {
	const twice = `"dTHIS":{"anyOf":[{"$ref":"#/$defs/dNEXT"},{"$ref":"#/$defs/dNEXT"}]}`
	return map[string][2]string{
		"doubling":  {`{"$ref":"#/$defs/d0","$defs":{` + numbered(60, twice) + `,"d60":{"type":"null"}}}`, `{"a":"1"}`},
		"recursion": {`{"type":"array","anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, strings.Repeat("[", 50) + "1" + strings.Repeat("]", 50)},
		"cycle":     {`{"$ref":"#"}`, "1"},
		"patterns":  {`{"allOf":[` + numbered(200, `{"pattern":"\\pL{1000}THIS"}`) + `]}`, `"a"`},
		"matching":  {`{"pattern":"(a|b){1000}c"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
		"bound":     {`{"minimum":1e999999}`, "1"},
		"number":    {`{"maximum":1}`, "[1,1e999999]"},
		"enums":     {`{"items":{"enum":[` + numbered(4000, "THIS") + `]}}`, "[" + numbered(30000, "-NEXT") + "]"},
		"places":    {`{"type":"null","properties":{"` + strings.Repeat("k", 1<<17) + `":{"allOf":[` + numbered(2000, "{}") + `]}}}`, "1"},
		"wide":      {`{"type":"null","allOf":[` + numbered(50000, "true") + `]}`, "1"},
	}
}

func TestWhatWouldCostTooMuchChecksNothing(t *testing.T) {
	for name, pair := range costly() {
		var c Cache
		if _, known := c.check(pair[0], []byte(pair[1])); known {
			t.Errorf("%s was checked", name)
		}
		if _, fits := c.Mend(pair[0], []byte(pair[1])); fits {
			t.Errorf("%s was mended", name)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	var c Cache
	for i := range 20 {
		if !c.Breaks(fmt.Sprintf(`{"const":%d,"title":%q}`, i, strings.Repeat("a", 100_000)), []byte("-1")) || c.bytes > cacheBytes {
			t.Fatalf("schema %d, with %d bytes kept", i, c.bytes)
		}
	}
	if n := len(c.compiled); n < 2 || n > 6 {
		t.Errorf("%d are kept", n)
	}
}

// BenchmarkCostly includes the dearest schemas that are still compiled.
func BenchmarkCostly(b *testing.B) {
	cases := costly()
	cases["widest"] = [2]string{`{"allOf":[` + numbered(maxValues-8, "true") + `]}`, "1"}
	cases["references"] = [2]string{`{"allOf":[` + numbered(maxValues/8, `{"$ref":"#/x/dTHIS"}`) + `],"x":{` + numbered(maxValues/8, `"dTHIS":{}`) + `}}`, "1"}
	cases["errors"] = [2]string{`{"items":{"anyOf":[` + numbered(100, `{"type":"null"}`) + `]}}`, "[" + numbered(1000, "1") + "]"}
	cases["ordinary"] = [2]string{peek, `{"path":"a"}`}
	for name, pair := range cases {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var c Cache
				c.Breaks(pair[0], []byte(pair[1]))
				c.Mend(pair[0], []byte(pair[1]))
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(peek, `{"path":"7","lines":"3","all":null}`)
	f.Add(`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"multipleOf":0.1}],"uniqueItems":true,"dependencies":{"a":["b"]}}`, `[1e3,"a"]`)
	f.Fuzz(func(t *testing.T, schema, value string) {
		var c Cache
		if c.Breaks(schema, []byte(value)) {
			if mended, fits := c.Mend(schema, []byte(value)); fits && c.Breaks(schema, mended) {
				t.Fatalf("%s still breaks it", mended)
			}
		}
	})
}
