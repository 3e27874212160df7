package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"proxyd/internal/standin"
)

// standins has a seat of each dialect. They do as the last line of the prompt says, its cue.
type standins struct {
	servers map[standin.Dialect]*httptest.Server
	open    atomic.Int64 // requests at the seats
	cues    sync.Map     // of the open calls: cue to *call
}

// spareModel is the upstream id of the seat that ends the ladders, which always answers.
const spareModel = "spare"

func newStandins() *standins {
	s := &standins{servers: map[standin.Dialect]*httptest.Server{}}
	for _, d := range standin.Dialects() {
		seat := standin.New(d, standin.Func(s.script))
		seat.StopRecording()
		s.servers[d] = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.open.Add(1)
			defer s.open.Add(-1)
			if strings.HasPrefix(r.URL.Path, "/"+endless) {
				neverStop(w, r)
				return
			}
			seat.ServeHTTP(w, r)
		}))
	}
	return s
}

// neverStop sends an event that has no end.
func neverStop(w http.ResponseWriter, r *http.Request) {
	_, err := io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	for text := "data: " + padding(64<<10); err == nil; {
		_, err = io.WriteString(w, text)
	}
}

func (s *standins) script(r *standin.Request) standin.Script {
	text := r.Text()
	found, _ := s.cues.Load(text[strings.LastIndexByte(text, '\n')+1:])
	c, isOpen := found.(*call)
	switch {
	case !isOpen:
		return standin.Status(http.StatusBadRequest, "no open call has this prompt")
	case r.Model == spareModel:
		return answer(c)
	}
	return c.kind.seat(c)
}

// config prices every seat and caps every agent, so that each attempt reserves. A slot that is never
// given back would stall the narrow seats. A glob seat has a cooldown for each model, so some are always being tried.
func (s *standins) config(version int) string {
	var models, fallbacks strings.Builder
	seat := func(name string, d standin.Dialect, more string) {
		url := s.servers[d].URL
		if strings.HasPrefix(name, endless) {
			url += "/" + endless
		}
		fmt.Fprintf(&models, "  - {name: %q, provider: local, dialect: %s, api_base: %q, price: {input: 1, output: 4}, mend: %t, %s}\n", name, d, url, !strings.HasPrefix(name, lone), more) // padding would be taken for a loop
	}
	for _, d := range standin.Dialects() {
		for _, role := range []struct {
			name, settings string
			fallsBack      bool
		}{
			{lone, "", false},
			{narrow, "max_concurrency: 2", false},
			{flaky, "", true},
			{endless, "", true},
			{hasty, "ttfb_timeout_secs: 1", true},
			{bridge, "host_tools: true", true},
		} {
			name := fmt.Sprintf("%s-%s-*", role.name, d)
			seat(name, d, cmp.Or(role.settings, "host_tools: false"))
			if role.fallsBack {
				fmt.Fprintf(&fallbacks, "  %q: [%s]\n", name, spareModel)
			}
		}
	}
	seat(spareModel, standin.Dialects()[version%len(s.servers)], "host_tools: false")
	seat(fmt.Sprint("version-", version), standin.Chat, "host_tools: false")
	return "port: 0\nagents: {default: {daily_cap_usd: 1000000}}\nmodels:\n" + models.String() + "fallbacks:\n" + fallbacks.String()
}

// The roles of seats. There is a seat of each role in each dialect.
const (
	lone    = "lone"
	narrow  = "narrow"
	flaky   = "flaky"
	hasty   = "hasty"
	bridge  = "bridge"
	endless = "endless"
)

func (s *standins) idle() error {
	if open := s.open.Load(); open > 0 {
		return fmt.Errorf("%d requests are still open at the seats, though their clients have gone", open)
	}
	return nil
}

func (s *standins) dropConnections() {
	for _, server := range s.servers {
		server.CloseClientConnections()
	}
}

func (s *standins) close() {
	s.dropConnections()
	for _, server := range s.servers {
		server.Close()
	}
}
