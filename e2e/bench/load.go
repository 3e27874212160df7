package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"proxyd/internal/standin"
)

// model is the name of the one seat.
const model = "m"

// caller sends one request over and over, and refuses any answer but the whole right one.
type caller struct {
	client standin.Client
	path   string
	body   []byte
	stream bool
	want   string
}

func newCaller(url string, w *workload) *caller {
	conversation := w.request
	conversation.Model = model
	c := &caller{stream: conversation.Stream, want: standin.Words(w.deltas)}
	c.client = standin.Client{Dialect: standin.Messages, URL: url, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: w.clients}}}
	c.path, c.body = standin.Messages.Encode(conversation)
	return c
}

// call makes one request, and calls began once the answer's first word has come.
func (c *caller) call(ctx context.Context, began func()) error {
	response, err := c.client.Post(ctx, c.path, c.body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := &wordWatch{seen: began}
	if _, err := io.Copy(answer, response.Body); err != nil {
		return err
	}
	reply := standin.Messages.Parse(answer.text, c.stream)
	if err := reply.Err(); err != nil || reply.Text() != c.want {
		return errors.Join(fmt.Errorf("a wrong answer, with status %d: %.200q", response.StatusCode, answer.text), err)
	}
	return nil
}

type wordWatch struct {
	text []byte
	seen func()
}

func (w *wordWatch) Write(p []byte) (int, error) {
	if w.text = append(w.text, p...); w.seen != nil && bytes.Contains(w.text, []byte(standin.Words(1))) {
		w.seen()
		w.seen = nil
	}
	return len(p), nil
}

// together runs the job n times at once.
func together(n int, job func() error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() { errs[i] = job() })
	}
	running.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// cpuPerRequest keeps the workload's clients busy for a while, and returns the proxy's microseconds for each request.
func cpuPerRequest(ctx context.Context, p *process, w *workload, length time.Duration) (float64, error) {
	c := newCaller(p.url, w)
	defer c.client.HTTP.CloseIdleConnections()
	var requests atomic.Int64
	keepBusy := func(length time.Duration) error {
		requests.Store(0)
		end := time.Now().Add(length)
		return together(w.clients, func() (err error) {
			for more := true; more; more = err == nil && time.Now().Before(end) {
				requests.Add(1)
				err = c.call(ctx, nil)
			}
			return err
		})
	}
	warmErr := keepBusy(length / 4)
	before, beforeErr := p.cpu()
	err := keepBusy(length)
	after, afterErr := p.cpu()
	return float64((after - before).Microseconds()) / float64(requests.Load()), errors.Join(warmErr, beforeErr, err, afterErr)
}

// memoryPerStream holds a stream open for each of the workload's clients, and returns the KB that each adds to the proxy.
func memoryPerStream(ctx context.Context, p *process, seat *standin.Seat, w *workload) (float64, error) {
	c := newCaller(p.url, w)
	defer c.client.HTTP.CloseIdleConnections()
	if err := c.call(ctx, nil); err != nil { // so that the code has been paged in
		return 0, err
	}
	before, err := p.residentKB()
	if err != nil {
		return 0, err
	}
	const openingAtOnce = 8 // the figure is for open streams, not for a stampede
	opening, release := make(chan struct{}, openingAtOnce), make(chan struct{})
	seat.Play(w.script().HoldEnd(release))
	var opened sync.WaitGroup
	opened.Add(w.clients)
	ended := make(chan error, 1)
	go func() {
		ended <- together(w.clients, func() error {
			opening <- struct{}{}
			open := sync.OnceFunc(func() { <-opening; opened.Done() })
			defer open()
			return c.call(ctx, open)
		})
	}()
	opened.Wait()
	after, err := p.residentKB()
	close(release)
	return (after - before) / float64(w.clients), errors.Join(err, <-ended)
}

// firstContentTimes asks each URL in turn, one request at a time, and returns each one's waits for the first word, sorted.
func firstContentTimes(ctx context.Context, w *workload, samples int, urls ...string) ([][]time.Duration, error) {
	callers, waits := make([]*caller, len(urls)), make([][]time.Duration, len(urls))
	for i, url := range urls {
		callers[i] = newCaller(url, w)
		defer callers[i].client.HTTP.CloseIdleConnections()
	}
	for range samples {
		for i, c := range callers {
			began := time.Now()
			if err := c.call(ctx, func() { waits[i] = append(waits[i], time.Since(began)) }); err != nil {
				return nil, err
			}
		}
	}
	for _, w := range waits {
		slices.Sort(w)
	}
	return waits, nil
}
