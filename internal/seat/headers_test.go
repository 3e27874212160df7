package seat_test

import (
	"net/http"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

// recording is a bench whose seat hands over each request that it gets.
func recording(t *testing.T, keys string) (*bench, <-chan *http.Request) {
	got := make(chan *http.Request, 1)
	return served(t, keys, func(_ http.ResponseWriter, r *http.Request) { got <- r }), got
}

func TestACloudGetsOnlyTheFlagsAndMarksThatItKnows(t *testing.T) {
	const lite = "X-Openai-Internal-Codex-Responses-Lite"
	header := http.Header{"Anthropic-Beta": {"oauth-1, old-1", "new-2,kept-1"}, "Anthropic-Version": {"2023-06-01"}, lite: {"1"}}
	b, got := recording(t, "dialect: messages")
	cloud := *b.candidate().Wire.Quirks
	cloud.RefusedBetas, cloud.RenamedBetas, cloud.BodyVersion = []string{"oauth-"}, []string{"old-=new-2"}, "cloud-1"
	for quirks, want := range map[*llm.Quirks][]any{
		nil:    {header["Anthropic-Beta"], "2023-06-01", "beta=true", "1"},
		&cloud: {[]string{"new-2,kept-1"}, "", "", "1"},
	} {
		call := callWith(header, "{}")
		call.Quirks = quirks
		if _, err := b.send(b.admit(), call); err != nil {
			t.Fatal(err)
		}
		r := <-got
		same(t, "request", []any{r.Header["Anthropic-Beta"], r.Header.Get("Anthropic-Version"), r.URL.RawQuery, r.Header.Get(lite)}, want)
	}
	same(t, "refused", seat.RefusedBetas(header, &cloud), []string{"oauth-1", "old-1"})
}
