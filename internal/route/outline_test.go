package route

import (
	"net/http"
	"testing"

	"proxyd/internal/config"
)

func TestAClientsOwnModelsStandForTheChosenOne(t *testing.T) {
	cfg, err := config.Parse("config.yaml", []byte("models: [{name: 'gemini-*', provider: gemini}, {name: glm, provider: local, api_base: 'localhost:1'}]"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ asked, meant, globs, want string }{
		{"gemini-3", "", "gemini-*", "gemini-3"},
		{"gemini-3", "my%20own", "x-* gemini-*", "my own"},
		{"gemini-3", "mine", "", "gemini-3"},
		{"unheard-of", "mine", "", "mine"},
		{"glm", "mine", "gemini-*", "glm"},
	} {
		if got := modelMeant(cfg, c.asked, http.Header{"X-Sanctum-Model": {c.meant}, "X-Sanctum-Model-For": {c.globs}}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
