package proxy

import (
	"net/http"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// showOutline tells `proxyd run --url` what it would otherwise read in the config.
func showOutline(w http.ResponseWriter, r *http.Request, who *access.Grant) *llm.Error {
	model := r.URL.Query().Get("model")
	if !route.MayAskFor(who.Config, who.Agent, model) {
		model = ""
	}
	writeJSON(w, route.OutlineOf(who.Config, who.Agent, model, r.URL.Query().Get("dialect")))
	return nil
}
