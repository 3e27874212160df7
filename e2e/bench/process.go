package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/standin"
)

// process is a proxy under measurement. Each has a process to itself, so the kernel can say what it used.
type process struct {
	url     string
	cmd     *exec.Cmd
	startUp time.Duration // until its first reply
}

// configFor has every part on that costs anything: the gates, the journal, a priced seat and a cap.
func configFor(port int, seat standin.Dialect, seatURL string) string {
	return fmt.Sprintf(`port: %d
models:
  - {name: %s, provider: local, dialect: %s, api_base: %q, price: {input: 1, output: 4}}
agents:
  default: {daily_cap_usd: 1000000}
`, port, model, seat, seatURL)
}

func (b *bench) startProxyd(ctx context.Context, seat *standin.Seat) (*process, error) {
	dir, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(path, []byte(configFor(address.Port, seat.Dialect, seat.URL)), 0o600); err != nil {
		return nil, err
	}
	return b.start(ctx, address, "proxyd", "serve", "--config", path)
}

func (b *bench) startFloor(ctx context.Context, seat *standin.Seat) (*process, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	return b.start(ctx, address, "floor", address.String(), seat.URL)
}

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func (b *bench) start(ctx context.Context, address *net.TCPAddr, program string, args ...string) (*process, error) {
	log, err := os.CreateTemp(b.dir, "log") // a real file, so that logging costs what it does in use
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{url: "http://" + address.String(), cmd: exec.CommandContext(ctx, filepath.Join(b.dir, program), args...)}
	p.cmd.Stderr = log
	began := time.Now()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	// Any reply will do: an open port alone does not show that the stores are ready.
	for time.Since(began) < 20*time.Second && ctx.Err() == nil {
		if response, err := (standin.Client{URL: p.url}).Post(ctx, "/", nil); err == nil {
			p.startUp = time.Since(began)
			return p, response.Body.Close()
		}
		time.Sleep(time.Millisecond)
	}
	p.stop()
	said, _ := os.ReadFile(log.Name()) // it only adds to the message
	return nil, fmt.Errorf("%s did not start: %s", program, said)
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // it fails only if the process has ended
	_ = p.cmd.Wait()
}

// cpu is the time that all the process's threads have run, in the kernel too.
func (p *process) cpu() (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid)) // the pattern is sound
	if len(threads) == 0 {
		return 0, errors.New("/proc does not show the proxy's CPU time: the benchmark needs Linux")
	}
	for _, thread := range threads {
		nanoseconds, err := numberIn(thread, 0)
		if err != nil {
			return 0, err
		}
		total += time.Duration(nanoseconds)
	}
	return total, nil
}

// residentKB is the process's memory now.
func (p *process) residentKB() (float64, error) {
	pages, err := numberIn(fmt.Sprintf("/proc/%d/statm", p.cmd.Process.Pid), 1)
	return float64(pages) * float64(os.Getpagesize()) / 1024, err
}

func numberIn(path string, field int) (int64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.Fields(string(text))[field], 10, 64)
}
