package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
	"proxyd/internal/probe"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// probeReport is the JSON of proxyd probe.
type probeReport struct {
	Seats   map[string]probe.Result `json:"seats"`
	Skipped map[string]string       `json:"skipped,omitempty"` // why a seat was not probed
}

func newProbeCommand(g *globals) *cobra.Command {
	var asJSON bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "probe [SEAT]...",
		Short: "Find out which seats return real tool calls",
		Long: `Ask each seat to call a tool whose result only the prober knows, and say where the config disagrees.
It tells a bridge, which runs its own tools, from a server that leaves its model's calls as text.

It makes up to three small requests a seat, which a provider bills and no cap counts. For a seat
whose name holds a *, give a model that it serves. It exits 1 if a seat gives no answer, or returns
no calls and is not host-tools.`,
		ValidArgsFunction: g.completeModels,
		RunE: func(cmd *cobra.Command, names []string) error {
			cfg, err := g.load()
			if err != nil {
				return err
			}
			report, err := probeSeats(cmd.Context(), cfg, names, timeout)
			if err != nil {
				return err
			}
			if t := newTerminal(cmd.OutOrStdout()); !asJSON {
				report.show(t, cfg)
			} else if err := t.json(report); err != nil {
				return err
			}
			return report.status()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.Flags().DurationVar(&timeout, "timeout", 3*time.Minute, "how long each seat may take")
	return cmd
}

func probeSeats(ctx context.Context, cfg *config.Config, names []string, timeout time.Duration) (*probeReport, error) {
	seats := seat.NewRoster(seat.Options{})
	if err := seats.Apply(cfg); err != nil {
		return nil, err
	}
	defer seats.Close()
	report := &probeReport{Seats: map[string]probe.Result{}, Skipped: map[string]string{}}
	targets, err := probeTargets(cfg, names)
	if err != nil {
		return nil, err
	}

	const atOnce = 8
	var mu sync.Mutex
	var running sync.WaitGroup
	turns := make(chan struct{}, atOnce)
	for _, target := range targets {
		switch s := target.Seat; {
		case target.Model == "":
			report.Skipped[s.Name] = "It serves many models: name one, as in proxyd probe " + strings.ReplaceAll(s.Name, "*", "X") + "."
		case seats.State(route.Direct(target, true), seat.Login{}).KeyProblem != "" && slices.ContainsFunc(config.Dialects(), s.ForwardsAuth):
			report.Skipped[s.Name] = "It uses the caller's own credential, and the probe has none."
		default:
			turns <- struct{}{}
			running.Go(func() {
				defer func() { <-turns }()
				ctx, cancel := context.WithTimeout(ctx, timeout)
				defer cancel()
				result := probe.Seat(ctx, seats, target)
				mu.Lock()
				defer mu.Unlock()
				report.Seats[s.Name] = result
			})
		}
	}
	running.Wait()
	return report, nil
}

// probeTargets returns each seat that the names lead to first, once; with no names, every seat.
func probeTargets(cfg *config.Config, names []string) (targets []config.SeatModel, err error) {
	if len(names) == 0 {
		for _, s := range cfg.Seats {
			targets = append(targets, config.SeatModel{Seat: s, Model: s.Model})
		}
	}
	for _, name := range names {
		ladder, known := cfg.Resolve(name)
		if !known {
			return nil, fmt.Errorf("no seat serves %q; the known names are %s", name, strings.Join(cfg.Names(), ", "))
		}
		for _, target := range ladder.Steps[0] {
			if !slices.ContainsFunc(targets, func(t config.SeatModel) bool { return t.Seat == target.Seat }) {
				targets = append(targets, target)
			}
		}
	}
	return targets, nil
}

func (r *probeReport) show(t terminal, cfg *config.Config) {
	indent := phrase{text: "         "}
	for _, s := range cfg.Seats {
		if why, skipped := r.Skipped[s.Name]; skipped {
			t.line(phrase{inkDim, "SKIPPED  "}, phrase{inkBold, s.Name})
			t.wrap(indent, phrase{text: why})
		}
		result, probed := r.Seats[s.Name]
		if !probed {
			continue
		}
		verdict := phrase{inkGreen, "OK       "}
		if !result.Sound() {
			verdict = phrase{inkRed, "FAILED   "}
		} else if result.ConfigLine != "" || result.WritesCalls || result.ReturnsCalls && !result.ReadsResults {
			verdict = phrase{inkYellow, "CHECK    "}
		}
		t.line(verdict, phrase{inkBold, s.Name})
		t.wrap(indent, phrase{text: result.Finding})
		if result.ConfigLine != "" {
			t.line(indent, phrase{text: "Set in its entry of models:  "}, phrase{inkBold, result.ConfigLine})
		}
	}
}

func (r *probeReport) status() error {
	for _, result := range r.Seats {
		if !result.Sound() {
			return exitStatus(1)
		}
	}
	return nil
}
