package proxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// model has the fields of both Anthropic's and OpenAI's lists, so that either SDK can read it.
type model struct {
	ID          string    `json:"id"`
	Object      string    `json:"object"`
	Created     int64     `json:"created"`
	OwnedBy     string    `json:"owned_by"`
	Type        string    `json:"type"`
	DisplayName string    `json:"display_name"`
	CreatedAt   time.Time `json:"created_at"`
}

func modelNamed(name string) model {
	return model{ID: name, Object: "model", OwnedBy: "proxyd", Type: "model", DisplayName: name, CreatedAt: time.Unix(0, 0).UTC()}
}

// modelNames leaves out patterns, which a client would offer as if they were models.
func modelNames(who *access.Grant) []string {
	return slices.DeleteFunc(route.NamesFor(who.Config, who.Agent), func(name string) bool { return strings.Contains(name, "*") })
}

func listModels(w http.ResponseWriter, r *http.Request, who *access.Grant) *llm.Error {
	if access.SpeaksGemini(r) {
		return listGeminiModels(w, r, who)
	}
	list := struct {
		Object  string  `json:"object"`
		Data    []model `json:"data"`
		HasMore bool    `json:"has_more"`
		FirstID *string `json:"first_id"`
		LastID  *string `json:"last_id"`
	}{Object: "list", Data: []model{}}
	names := modelNames(who)
	for i := range names {
		list.Data, list.FirstID, list.LastID = append(list.Data, modelNamed(names[i])), &names[0], &names[i]
	}
	writeJSON(w, list)
	return nil
}

func showModel(w http.ResponseWriter, r *http.Request, who *access.Grant) *llm.Error {
	name := r.PathValue("model")
	if !route.MayAskFor(who.Config, who.Agent, name) {
		return &llm.Error{Status: http.StatusNotFound, Message: "no seat serves that model; GET /v1/models lists the known names"}
	}
	writeJSON(w, modelNamed(name))
	return nil
}

func listGeminiModels(w http.ResponseWriter, _ *http.Request, who *access.Grant) *llm.Error {
	type entry struct {
		Name        string   `json:"name"`
		DisplayName string   `json:"displayName"`
		Methods     []string `json:"supportedGenerationMethods"`
	}
	list := struct {
		Models []entry `json:"models"`
	}{[]entry{}}
	for _, name := range modelNames(who) {
		list.Models = append(list.Models, entry{"models/" + name, name, []string{"generateContent", "countTokens"}})
	}
	writeJSON(w, list)
	return nil
}

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // a client that has left needs no answer
}
