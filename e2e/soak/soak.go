package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"proxyd/internal/daemon"
)

const (
	rounds      = 10
	reloadEvery = 100 // requests
	// patience is how long anything may take before it counts as stuck.
	patience = time.Minute
)

// Options size a run.
type Options struct {
	Requests, Callers int
	Seed              uint64
	Out               io.Writer // gets the figures as they come
}

// run is one soak in progress.
type run struct {
	Options
	config   string // its path
	standins *standins
	tally    *tally
	daemon   *daemon.Daemon
	http     *http.Client

	deck    []*kind
	random  *rand.Rand
	reloads int
}

// Run returns nil only if every check held.
func Run(ctx context.Context, o Options) error {
	if o.Requests < deckSize || o.Callers < 1 {
		return fmt.Errorf("it takes at least one caller, and %d requests to send every kind", deckSize)
	}
	dir, err := os.MkdirTemp("", "proxyd-soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &run{
		Options: o, config: filepath.Join(dir, "config.yaml"), standins: newStandins(), tally: newTally(o.Requests),
		http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.Callers}},
		deck: newDeck(), random: rand.New(rand.NewPCG(o.Seed, 0)), //nolint:gosec // a run must be repeatable
	}
	defer r.standins.close()
	if err := r.save(r.standins.config(0)); err != nil {
		return err
	}
	if r.daemon, err = daemon.Start(daemon.Options{ConfigPath: r.config, Log: slog.New(slog.NewJSONHandler(r.tally, nil))}); err != nil {
		return err
	}
	began := time.Now()
	err = r.playRounds(ctx)
	stopping, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = errors.Join(err, r.daemon.Shutdown(stopping)); err != nil {
		return err
	}
	if err := r.tally.audit(ctx, r.daemon.Config().StateDir, began); err != nil {
		return err
	}
	r.tally.print(o.Out)
	fmt.Fprintf(o.Out, "\nok: %d requests and %d reloads in %s\n", o.Requests, r.reloads, time.Since(began).Round(time.Second))
	return nil
}

// playRounds brings the daemon to rest after each round, so that what remains can be measured.
func (r *run) playRounds(ctx context.Context) error {
	levels := []level{measure()}
	printHeading(r.Out)
	levels[0].print(r.Out, 0)
	for round := range rounds {
		from, to := round*r.Requests/rounds, (round+1)*r.Requests/rounds
		if err := r.play(ctx, from, to); err != nil {
			return err
		}
		if err := r.rest(ctx, levels[0]); err != nil {
			return err
		}
		levels = append(levels, measure())
		levels[round+1].print(r.Out, to)
	}
	return checkHeap(levels)
}

// play sends the requests of those numbers, and reloads while they are open. It stops at the first fault.
func (r *run) play(ctx context.Context, from, to int) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	calls := make(chan *call)
	var callers sync.WaitGroup
	for range r.Callers {
		callers.Go(func() {
			for c := range calls {
				if err := c.make(ctx); err != nil {
					stop(fmt.Errorf("%s: %w", c, err))
				}
			}
		})
	}
	for n := from; n < to && ctx.Err() == nil; n++ {
		c := r.deal(n)
		r.tally.expect(n, c.kind)
		calls <- c
		if n%reloadEvery == reloadEvery/2 {
			if err := r.reload(); err != nil {
				stop(err)
			}
		}
	}
	close(calls)
	callers.Wait()
	return context.Cause(ctx)
}

// reload applies a config that has a seat of a new name. Every fifth time the file is broken, and must be refused.
func (r *run) reload() error {
	r.reloads++
	text, broken := r.standins.config(r.reloads), r.reloads%5 == 0
	if broken {
		text += "fallbaks: [\n"
	}
	if err := r.save(text); err != nil {
		return err
	}
	switch err := r.daemon.Reload(); {
	case broken && err == nil:
		return errors.New("a broken config was applied")
	case !broken && err != nil:
		return fmt.Errorf("reload: %w", err)
	}
	return nil
}

func (r *run) save(config string) error {
	if err := os.WriteFile(r.config+".new", []byte(config), 0o600); err != nil {
		return err
	}
	return os.Rename(r.config+".new", r.config)
}

// rest waits for all that the requests set going to end. Idle connections are closed, since their number is chance.
func (r *run) rest(ctx context.Context, start level) error {
	for _, settled := range []func() error{
		r.tally.allRecorded,
		r.standins.idle,
		func() error { return nothingReserved(ctx, r.http, r.daemon.URL()) },
		func() error {
			r.http.CloseIdleConnections()
			r.standins.dropConnections()
			return measure().checkAgainst(start)
		},
	} {
		if err := eventually(ctx, settled); err != nil {
			return err
		}
	}
	return r.tally.fault()
}

func eventually(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check()
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
