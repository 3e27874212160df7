package main

import (
	"net/http/httptest"

	"proxyd/internal/standin"
)

// startSeat serves the workload's answer.
func startSeat(w *workload, dialect standin.Dialect) (seat *standin.Seat, stop func()) {
	seat = standin.New(dialect, w.script())
	seat.StopRecording()
	var server *httptest.Server
	if w.timed {
		server = httptest.NewServer(w.script().Replay(dialect, w.request))
	} else {
		server = httptest.NewServer(seat)
	}
	seat.URL = server.URL
	return seat, server.Close
}
