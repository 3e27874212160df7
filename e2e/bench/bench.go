package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"proxyd/internal/standin"
)

// Options say what to measure.
type Options struct {
	Only   []string // names of workloads, or "latency" or "start"; empty for all
	Rounds int      // the median of so many is reported
	Length time.Duration
	Out    io.Writer
}

type workload struct {
	name    string
	request standin.Conversation
	seat    standin.Dialect // proxyd's; the floor cannot translate, so its seat always speaks Messages
	deltas  int
	gap     time.Duration
	clients int
	held    bool // it measures the memory of open streams, not CPU
	timed   bool // it measures the wait for first content
}

func workloads() []workload {
	small, agent := standin.Greeting(), standin.AgentTurn(standin.UsualTools, standin.UsualRounds)
	streamed := small
	streamed.Stream = true
	return []workload{
		{name: "small", request: small, seat: standin.Messages, deltas: 20, clients: 16},
		{name: "agent", request: agent, seat: standin.Messages, deltas: standin.UsualDeltas, clients: 8},
		{name: "translate", request: agent, seat: standin.Chat, deltas: standin.UsualDeltas, clients: 8},
		{name: "paced", request: agent, seat: standin.Messages, deltas: standin.UsualDeltas, gap: 2 * time.Millisecond, clients: 8},
		{name: "slow", request: streamed, seat: standin.Messages, deltas: 5, clients: 2000, held: true},
		{name: "slow-agent", request: agent, seat: standin.Messages, deltas: 5, clients: 200, held: true},
	}
}

func (w *workload) script() standin.Script {
	return standin.Say(standin.Text(standin.Words(w.deltas))).Pace(w.gap)
}

type bench struct {
	Options
	dir string // holds the two programs, their logs and their state
}

const row = "%-11s %-40s %9s %9s %7s\n"

// Run measures, and prints each row as it has it.
func Run(ctx context.Context, o Options) error {
	dir, err := os.MkdirTemp("", "proxyd-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{Options: o, dir: dir}
	parts := b.parts()
	for _, name := range o.Only {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no workload %q", name)
		}
	}
	for module, program := range map[string]string{"..": "./cmd/proxyd", ".": "./bench/floor"} {
		if said, err := exec.CommandContext(ctx, "go", "-C", module, "build", "-o", dir, program).CombinedOutput(); err != nil {
			return fmt.Errorf("building %s, which needs Go and the e2e folder as the working directory: %w\n%s", program, err, said)
		}
	}
	fmt.Fprintf(o.Out, row, "WORKLOAD", "MEASURE", "PROXYD", "FLOOR", "RATIO")
	for _, p := range parts {
		if len(o.Only) > 0 && !slices.Contains(o.Only, p.name) {
			continue
		}
		if err := b.report(ctx, p); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// part is a workload and what is measured of it. One round gives a figure for each of its measures.
type part struct {
	name     string
	workload workload
	measures []string
	round    func(context.Context, *process, *standin.Seat, *workload) ([]float64, error)
}

func (b *bench) parts() (parts []part) {
	for _, w := range workloads() {
		if w.held {
			parts = append(parts, part{w.name, w, []string{"KB per open stream"}, heldRound})
		} else {
			parts = append(parts, part{w.name, w, []string{"µs of CPU per request"}, b.busyRound})
		}
	}
	latency := func(size string, request standin.Conversation) part {
		request.Stream = true
		w := workload{request: request, seat: standin.Messages, deltas: 1, clients: 1, timed: true}
		return part{"latency", w, []string{"µs added to first content, p50, " + size, "µs added to first content, p99, " + size}, latencyRound}
	}
	return append(parts,
		latency("1 KB", standin.Greeting()),
		latency("400 KB", standin.AgentTurn(standin.UsualTools, standin.UsualRounds)),
		part{"start", workload{seat: standin.Messages}, []string{"ms to first reply", "MB when idle"}, startRound})
}

func (b *bench) busyRound(ctx context.Context, p *process, _ *standin.Seat, w *workload) ([]float64, error) {
	cpu, err := cpuPerRequest(ctx, p, w, b.Length)
	return []float64{cpu}, err
}

func heldRound(ctx context.Context, p *process, seat *standin.Seat, w *workload) ([]float64, error) {
	memory, err := memoryPerStream(ctx, p, seat, w)
	return []float64{memory}, err
}

func latencyRound(ctx context.Context, p *process, seat *standin.Seat, w *workload) ([]float64, error) {
	const samples = 1000
	waits, err := firstContentTimes(ctx, w, samples, p.url, seat.URL)
	if err != nil {
		return nil, err
	}
	added := func(percent int) float64 {
		return float64((waits[0][samples*percent/100] - waits[1][samples*percent/100]).Microseconds())
	}
	return []float64{added(50), added(99)}, nil
}

func startRound(_ context.Context, p *process, _ *standin.Seat, _ *workload) ([]float64, error) {
	memory, err := p.residentKB()
	return []float64{p.startUp.Seconds() * 1000, memory / 1024}, err
}

// report alternates between the two proxies, so that a change in the machine's mood touches both.
func (b *bench) report(ctx context.Context, p part) error {
	var ours, floors [][]float64
	for range b.Rounds {
		our, err := b.measure(ctx, p, p.workload.seat, b.startProxyd)
		if err != nil {
			return err
		}
		floor, err := b.measure(ctx, p, standin.Messages, b.startFloor)
		if err != nil {
			return fmt.Errorf("the floor: %w", err)
		}
		ours, floors = append(ours, our), append(floors, floor)
	}
	for i, measure := range p.measures {
		our, floor, ratio := median(ours, i), median(floors, i), ""
		if !p.workload.timed { // a difference of two noisy times makes no sound ratio
			ratio = fmt.Sprintf("%.2f", our/floor)
		}
		fmt.Fprintf(b.Out, row, p.name, measure, fmt.Sprintf("%.0f", our), fmt.Sprintf("%.0f", floor), ratio)
	}
	return nil
}

// measure runs one round on a fresh seat and a fresh proxy.
func (b *bench) measure(ctx context.Context, p part, dialect standin.Dialect, start func(context.Context, *standin.Seat) (*process, error)) ([]float64, error) {
	seat, stop := startSeat(&p.workload, dialect)
	defer stop()
	proxy, err := start(ctx, seat)
	if err != nil {
		return nil, err
	}
	defer proxy.stop()
	return p.round(ctx, proxy, seat, &p.workload)
}

func median(rounds [][]float64, measure int) float64 {
	figures := make([]float64, len(rounds))
	for i := range rounds {
		figures[i] = rounds[i][measure]
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}
