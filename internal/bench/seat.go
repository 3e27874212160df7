package bench

import (
	"io"
	"net/http"
	"net/http/httptest"

	"proxyd/internal/standin"
)

// replaying returns a server that discards each request and sends a stand-in's stream in one write.
// It is for timing, where a strict seat's own milliseconds would drown the proxy's.
func replaying(script standin.Script, dialect standin.Dialect, request standin.Conversation) *httptest.Server {
	answer := script.Bytes(dialect, request)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // a failure shows as a wrong answer
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(answer)
	}))
}

// startSeat serves the workload's answer.
func startSeat(w *workload, dialect standin.Dialect) (seat *standin.Seat, stop func()) {
	seat = standin.New(dialect, w.script())
	seat.StopRecording()
	var server *httptest.Server
	if w.timed {
		server = replaying(w.script(), dialect, w.request)
	} else {
		server = httptest.NewServer(seat)
	}
	seat.URL = server.URL
	return seat, server.Close
}
