package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

func TestBadInputDialsNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	for _, d := range standin.Dialects() {
		path, encoded := d.Encode(withTools("Read"))
		good := string(encoded)
		with := func(member string) string { return "{" + member + "," + good[1:] }
		for name, body := range map[string]string{
			"empty":                  "",
			"not JSON":               "hello",
			"not an object":          "[" + good + "]",
			"cut short":              good[:len(good)-1],
			"text after it":          good + "{}",
			"no history":             `{"model":"a"}`,
			"tools twice":            with(`"tools":[]`),
			"tools twice, escaped":   with(`"\u0074ools":[]`),
			"tools in another case":  with(`"Tools":[]`),
			"only in another case":   strings.Replace(good, `"tools"`, `"TOOLS"`, 1),
			"a tool's name twice":    strings.Replace(good, `"name":"Read"`, `"name":"Read","name":"ipython"`, 1),
			"a name in another case": strings.Replace(good, `"name":"Read"`, `"name":"Read","Name":"ipython"`, 1),
			"257 deep":               with(`"x":` + strings.Repeat("[", 256) + strings.Repeat("]", 256)),
			"a million deep":         with(`"x":` + strings.Repeat("[", 1_000_000)),
		} {
			got := r.post(r.client(d), path, body).wantError(http.StatusBadRequest, "")
			equal(t, string(d)+", "+name, got.record.Outcome, route.Refused)
		}
	}
	r.wantDials(0)
}

func TestNestingUpToTheLimitPasses(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages"))
	path, body := standin.Chat.Encode(hello())
	r.post(r.chat, path, `{"x":`+strings.Repeat("[", 255)+strings.Repeat("]", 255)+","+string(body[1:])).wantSeated("a", "")
}

func TestAnEndlessModelNameIsUnknown(t *testing.T) {
	t.Parallel()
	r := start(t, `models: [{name: "*", $chat}]`)
	got := r.send(r.chat, standin.Prompt(strings.Repeat("m", 100_000), "Hello.")).wantError(http.StatusNotFound, "no seat serves")
	equal(t, "requested", got.sanctum("Requested"), strings.Repeat("m", 256)+"%E2%80%A6")
}

func TestAModelNameCannotChooseTheSeatsPath(t *testing.T) {
	t.Parallel()
	r := start(t, `models: [{name: "*", $gemini}]`)
	r.a.Lenient()
	r.send(r.chat, standin.Prompt("m?alt=x#y", "Hello."))
	equal(t, "path", r.a.Last().Path, "/v1beta/models/m?alt=x#y:generateContent")
	equal(t, "query", len(r.a.Last().Query), 0)
}
