package daemon

import (
	"io"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/proxy"
)

// routes puts the console beside the proxy. Only the proxy's requests hold up a drain.
func (d *Daemon) routes() http.Handler {
	models := http.NewServeMux()
	d.proxy.Register(models)

	mux := http.NewServeMux()
	d.console.Register(mux)
	serveModels := func(w http.ResponseWriter, r *http.Request) {
		// Clients probe the root to see that a server is there, so only a browser is sent on.
		if r.URL.Path == "/" && r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
			http.Redirect(w, r, "/ui", http.StatusFound)
			return
		}
		if !d.inFlight.enter() {
			d.refuseAndClose(w, r, "proxyd is shutting down: try again in a moment")
			return
		}
		defer d.inFlight.leave()
		models.ServeHTTP(w, r)
	}
	mux.HandleFunc("/", serveModels)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS != nil && !d.state.Load().identity.admits(r.TLS, time.Now()) {
			d.refuseAndClose(w, r, "the client certificates that proxyd accepts have changed since this connection was made: try again on a new one")
			return
		}
		if strings.HasPrefix(r.URL.Path, "/v1/") { // matching "/" is the slowest thing that a mux does
			serveModels(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// refuseAndClose answers 503 and closes the connection, which every client takes as a reason to try again.
func (d *Daemon) refuseAndClose(w http.ResponseWriter, r *http.Request, message string) {
	d.log.Info("refused a request: "+message, "from", r.RemoteAddr)
	// A client that is still sending would see a reset instead of the answer.
	if r.Header.Get("Expect") == "" && http.NewResponseController(w).SetReadDeadline(time.Now().Add(closeGrace)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
	w.Header().Set("Connection", "close")
	w.Header().Set("Retry-After", "1")
	proxy.Refuse(w, r, &llm.Error{Status: http.StatusServiceUnavailable, Message: message})
}
