package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/daemon"
)

const defaultDrainTimeout = 2 * time.Minute

// serveFlags are the flags of serve, which service hands on to it.
type serveFlags struct {
	logFormat, logLevel string
	drainTimeout        time.Duration
}

func (f *serveFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.logFormat, "log-format", daemon.LogText, "text or json")
	cmd.Flags().StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	cmd.Flags().DurationVar(&f.drainTimeout, "drain-timeout", defaultDrainTimeout, "how long open replies may run after a signal to stop")
}

// check refuses bad values, and returns the log's level.
func (f *serveFlags) check() (level slog.Level, err error) {
	switch {
	case f.logFormat != daemon.LogText && f.logFormat != daemon.LogJSON:
		err = fmt.Errorf("--log-format is %q: use text or json", f.logFormat)
	case level.UnmarshalText([]byte(f.logLevel)) != nil:
		err = fmt.Errorf("--log-level is %q: use debug, info, warn or error", f.logLevel)
	case f.drainTimeout < 0:
		err = errors.New("--drain-timeout cannot be negative")
	}
	return level, err
}

func newServeCommand(g *globals) *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the proxy",
		Long: `Run the proxy, logging to standard error.

Edits of the config, key files and certificates apply within two seconds, or at once on SIGHUP.
SIGTERM or Ctrl-C lets open replies finish; a second one ends them with an error.
Meanwhile a new proxyd with the same state_dir may start, and takes over the port.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			level, err := flags.check()
			if err != nil {
				return err
			}
			log, flush := daemon.NewLog(cmd.ErrOrStderr(), flags.logFormat, level)
			defer flush()
			return serve(cmd.Context(), daemon.Options{ConfigPath: g.configPath, Log: log}, flags.drainTimeout)
		},
	}
	flags.add(cmd)
	return cmd
}

func serve(ctx context.Context, options daemon.Options, drainTimeout time.Duration) error {
	// Signals are caught before the port opens, since whoever sees it open may send one.
	stop, hangUp, brokenPipe := make(chan os.Signal, 2), make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(stop)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)
	// Uncaught, SIGPIPE kills a process whose log reader has gone. It stays caught for the log's last flush.
	signal.Notify(brokenPipe, syscall.SIGPIPE)

	defer runtime.KeepAlive(paceCollector())

	starting, started := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	options.Starting = starting
	d, err := daemon.Start(options)
	started()
	if err != nil {
		return err
	}
	failure := serveUntilStopped(ctx, d, stop, hangUp)

	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-drain.Done():
		}
	}()
	if err := d.Shutdown(drain); err != nil {
		options.Log.Error("not everything could be stored", "error", err)
	}
	return failure
}

// paceCollector has the collector run when the heap has grown by a quarter and 12 MiB, unless GOGC says otherwise.
// Go's default is when it has doubled: too often for a small heap, and too late for one of many streams.
// The collector counts the result as live. It is never touched, so it takes no memory.
func paceCollector() (ballast []byte) {
	const percent, slack = 25, 12 << 20
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(percent)
	return make([]byte, slack*100/percent)
}

func serveUntilStopped(ctx context.Context, d *daemon.Daemon, stop, hangUp <-chan os.Signal) error {
	for {
		select {
		case <-hangUp:
			_ = d.Reload() // the daemon logs a refusal
		case err := <-d.Failed():
			return fmt.Errorf("the listener failed: %w", err)
		case <-stop:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}
