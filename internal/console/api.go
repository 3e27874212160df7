package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"proxyd/internal/llm"
)

// maxBody bounds what is posted to the API.
const maxBody = 256 << 10

// Refusal is the body of every error from the console's routes.
type Refusal struct {
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

func refuse(status int, format string, args ...any) *llm.Error {
	return &llm.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// api serves a function's result as JSON.
func api[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		body, err := answer(r)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, body)
	}
}

// writeError answers with an *llm.Error's own status. Any other error is a store's.
func writeError(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if e, ok := errors.AsType[*llm.Error](err); ok {
		status = e.Status
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="proxyd"`)
	}
	var body Refusal
	body.Error.Message = err.Error()
	writeJSON(w, status, body)
}

func readJSON(r *http.Request, into any) error {
	dec := json.NewDecoder(r.Body)
	dec.DisallowUnknownFields()
	err := dec.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over %d KiB", maxBody>>10)
	}
	if err != nil {
		return llm.Invalid("the body is not the JSON that this route takes: %v", err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return llm.Invalid("the body goes on after its JSON value")
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has left
}
