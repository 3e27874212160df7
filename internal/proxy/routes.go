package proxy

import (
	"net/http"
	"strings"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/gemini"
	"proxyd/internal/dialect/messages"
	"proxyd/internal/dialect/responses"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
)

// Register adds the model routes, and an answer for every path that has no route.
func (p *Proxy) Register(mux *http.ServeMux) {
	for path, e := range map[string]endpoint{
		"/v1/messages":               {dialect: messages.Dialect{}},
		"/v1/messages/count_tokens":  {dialect: messages.Dialect{}, operation: llm.Count},
		"/v1/chat/completions":       {dialect: chat.Dialect{}},
		"/v1/responses":              {dialect: responses.Dialect{}},
		"/v1/embeddings":             {dialect: chat.Dialect{}, operation: llm.Embed, own: chat.Embeddings{}},
		"/v1/completions":            {dialect: chat.Dialect{}, operation: llm.PassThrough, own: chat.Completions{}, passTo: config.Completions},
		"/v1/responses/compact":      {dialect: responses.Dialect{}, operation: llm.PassThrough, own: responses.Compact{}, passTo: config.Compact, kind: route.Compaction},
		"/v1/responses/input_tokens": {dialect: responses.Dialect{}, operation: llm.Count},
	} {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) { p.serve(w, r, e) })
		mux.HandleFunc(path, p.admitted(wrongMethod))
	}
	mux.HandleFunc("POST /v1beta/models/{call...}", p.serveGemini)
	mux.HandleFunc("POST /v1/models/{call...}", p.serveGemini) // the default of Google's Go SDK
	mux.HandleFunc("GET /v1/models", p.admitted(listModels))
	mux.HandleFunc("GET /v1/models/{model...}", p.admitted(showModel))
	mux.HandleFunc("GET /v1beta/models", p.admitted(listGeminiModels))
	mux.HandleFunc("GET /me", p.admitted(p.showMe))
	mux.HandleFunc("GET /me/outline", p.admitted(showOutline))
	mux.HandleFunc("/", p.admitted(noRoute))
}

func (p *Proxy) serveGemini(w http.ResponseWriter, r *http.Request) {
	call := r.PathValue("call")
	colon := strings.LastIndexByte(call, ':')
	e := endpoint{dialect: gemini.Dialect{}, model: call[:max(colon, 0)]}
	switch call[colon+1:] {
	case "generateContent":
	case "streamGenerateContent":
		e.stream = r.URL.Query().Get("alt") == "sse"
		e.inArray = !e.stream
	case "countTokens":
		e.operation = llm.Count
	default:
		e.model = ""
	}
	if e.model == "" {
		p.admitted(noRoute)(w, r)
		return
	}
	p.serve(w, r, e)
}

func wrongMethod(w http.ResponseWriter, r *http.Request, _ *access.Grant) *llm.Error {
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") { // on this status Codex falls back to HTTP at once
		return &llm.Error{Status: http.StatusUpgradeRequired, Message: "proxyd does not serve WebSockets: POST the request over HTTP"}
	}
	w.Header().Set("Allow", http.MethodPost)
	return &llm.Error{Status: http.StatusMethodNotAllowed, Message: "this route takes only POST"}
}

func noRoute(http.ResponseWriter, *http.Request, *access.Grant) *llm.Error {
	return &llm.Error{Status: http.StatusNotFound, Message: "no such route. proxyd serves POST /v1/messages, /v1/chat/completions, " +
		"/v1/responses, /v1/embeddings and /v1beta/models/MODEL:generateContent, and GET /v1/models, /me, /health and /ui"}
}

// admitted makes a handler of a route that needs no ladder.
func (p *Proxy) admitted(serve func(http.ResponseWriter, *http.Request, *access.Grant) *llm.Error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p.boundTimes(w)
		who, refusal := access.Identify(p.config(), r)
		if refusal == nil {
			refusal = serve(w, r, &who)
		}
		if refusal != nil {
			Refuse(w, r, refusal)
		}
	}
}

// Refuse answers with an error in the shape that the request's route suggests.
func Refuse(w http.ResponseWriter, r *http.Request, refusal *llm.Error) {
	var dialect llm.ClientSide = chat.Dialect{} // OpenAI's routes share one shape
	switch {
	case access.SpeaksGemini(r):
		dialect = gemini.Dialect{}
	case strings.HasPrefix(r.URL.Path, "/v1/messages"), r.Header.Get("Anthropic-Version") != "":
		dialect = messages.Dialect{}
	}
	var body rawjson.Writer
	dialect.WriteError(&body, refusal)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refusal.Status)
	_, _ = w.Write(body.Buf) // a client that has left needs no answer
}
