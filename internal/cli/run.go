package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"proxyd/internal/launch"
)

func newRunCommand(g *globals) *cobra.Command {
	var flags runFlags
	var programs []string
	for _, client := range launch.Clients() {
		programs = append(programs, client.Program)
	}
	cmd := &cobra.Command{
		Use:   "run " + strings.Join(programs, "|") + " [flags] [-- ARGS]",
		Short: "Start a coding agent against proxyd",
		Long: `Start a coding agent against proxyd, without changing the agent's own files.

If no proxyd is up with this config, one runs for as long as the agent does, and logs to run.log in state_dir.
What follows -- goes to the agent. The exit status is the agent's.`,
		Example:   "  proxyd run claude\n  proxyd run codex --model glm -- exec 'Fix the failing test.'",
		ValidArgs: programs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || !slices.Contains(programs, args[0]) {
				return fmt.Errorf("name the agent to run: one of %s", strings.Join(programs, ", "))
			}
			return runClient(cmd, g, flags, launch.Clients()[slices.Index(programs, args[0])], args[1:])
		},
	}
	cmd.Flags().StringVar(&flags.model, "model", "", "send all of the agent's requests to this seat, pool or alias")
	cmd.Flags().StringVar(&flags.agent, "agent", "", "the entry of agents to run as (default claude-code, codex, gemini-cli, opencode or pi)")
	cmd.Flags().StringVar(&flags.url, "url", "", "use the shared proxyd at this URL, with the key in $"+launch.KeyVariable+", and read no config")
	cmd.Flags().StringVar(&flags.caFile, "ca", "", "PEM `file` of the authority that signed tls_cert (default ca.crt beside it)")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w (the agent's own flags go after --)", err)
	})
	return cmd
}

func runClient(cmd *cobra.Command, g *globals, flags runFlags, client launch.Client, args []string) error {
	program, err := exec.LookPath(client.Program)
	if err != nil {
		return fmt.Errorf("%s is not installed, or not on your PATH: %w", client.Program, errors.Unwrap(err))
	}
	target := &launch.Target{Agent: cmp.Or(flags.agent, client.Agent), Model: flags.model, Chosen: flags.model != "", StatusLine: statusLineCommand}
	if target.Project, err = workingDirectory(); err != nil {
		return err
	}
	// Signals are caught before a daemon starts and until it has stopped, so that it always stores its spend.
	signals := make(chan os.Signal, 4)
	catchSignals := func() { signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP) }
	defer signal.Stop(signals)
	screen, host := newTerminal(cmd.ErrOrStderr()), runHost{configFlag: g.configPath, target: target}
	defer host.leave(cmd.Context(), signals, screen)
	if flags.url != "" {
		err = flags.sharedTarget(cmd.Context(), target, client)
	} else if host.cfg, err = g.load(); err == nil {
		if err = flags.localTarget(target, host.cfg, client); err == nil {
			catchSignals()
			err = host.join(cmd.Context())
		}
	}
	if err != nil {
		return err
	}
	if err := checkRunKey(cmd.Context(), target, flags.agent); err != nil {
		return err
	}
	catchSignals()
	start, err := client.Prepare(target, args, os.Getenv)
	if err != nil {
		return err
	}
	defer start.Close()
	screen.line(phrase{inkDim, dotted("proxyd at "+target.URL.String(), host.portConflict, labelled("model", target.Model), labelled("log", host.logPath()))})

	child := exec.Command(program, start.Args...)
	child.Env = append(os.Environ(), start.Env...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	return superviseClient(child, signals)
}

// workingDirectory follows links, as the clients do, so that a rule for a project holds however it was entered.
func workingDirectory() (string, error) {
	path, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// superviseClient runs the client to its end, passing signals on and its exit status back.
func superviseClient(child *exec.Cmd, signals <-chan os.Signal) error {
	if err := child.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	// A terminal sends Ctrl-C to the client too, which would take a second one as an order to quit.
	keyboard := term.IsTerminal(int(os.Stdin.Fd()))
	for {
		select {
		case s := <-signals:
			if !keyboard || s != os.Interrupt && s != syscall.SIGQUIT {
				_ = child.Process.Signal(s) // it may have just ended
			}
		case err := <-ended:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return err
			}
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitStatus(128 + int(status.Signal())) // as a shell reports it
			}
			return exitStatus(exit.ExitCode())
		}
	}
}
