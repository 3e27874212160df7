package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
	"proxyd/internal/service"
)

// stopMargin is how much longer than the drain a service manager waits, for the stores to close.
const stopMargin = 15 * time.Second

// serviceCommand is the state that the subcommands of service share.
type serviceCommand struct {
	*globals
	flags   serveFlags
	manager string
	binary  func() (string, error)
	run     service.Runner
}

func newServiceCommand(g *globals) *cobra.Command {
	s := &serviceCommand{globals: g, binary: os.Executable, run: runServiceManager}
	return s.command()
}

func (s *serviceCommand) command() *cobra.Command {
	sub := func(name, short string, run func(*service.Manager) (string, error)) *cobra.Command {
		return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := os.UserHomeDir()
			if err != nil {
				return err
			}
			manager, err := service.New(s.manager, service.User{Home: home, ConfigHome: os.Getenv("XDG_CONFIG_HOME"), UID: os.Getuid()})
			if err != nil {
				return err
			}
			s.fitDrain(cmd, manager)
			said, err := run(manager)
			_, writeErr := io.WriteString(cmd.OutOrStdout(), said)
			return errors.Join(err, writeErr)
		}}
	}
	install := sub("install", "Start proxyd now and at each login, or restart it if installed", s.install)
	show := sub("print", "Print the definition that install would write", s.print)
	s.flags.add(install)
	s.flags.add(show)
	for _, cmd := range []*cobra.Command{install, show} {
		drain := cmd.Flags().Lookup("drain-timeout")
		drain.DefValue, drain.Usage = "0", drain.Usage+" (default: as long as the service manager allows)"
	}
	show.Flags().StringVar(&s.manager, "for", service.Native(runtime.GOOS), "launchd or systemd")

	cmd := &cobra.Command{
		Use:   "service",
		Short: "Keep proxyd running under launchd or systemd",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	cmd.AddCommand(install, show, sub("uninstall", "Stop the service and remove it, keeping config and state", s.uninstall))
	return cmd
}

// fitDrain ends the drain before the manager kills the daemon, so that open replies get an error and spend is stored.
func (s *serviceCommand) fitDrain(cmd *cobra.Command, manager *service.Manager) {
	longest, asked := manager.StopLimit-stopMargin, s.flags.drainTimeout
	switch {
	case !cmd.Flags().Changed("drain-timeout"):
		s.flags.drainTimeout = longest
	case asked <= longest:
	case manager.AlwaysLimits:
		s.flags.drainTimeout = longest
		cmd.PrintErrf("%s kills a service %s after asking it to stop, so the drain is %s rather than %s.\n", s.manager, manager.StopLimit, longest, asked)
	default:
		cmd.PrintErrf("When the machine shuts down, %s waits only %s, and may cut a drain of %s short.\n", s.manager, manager.StopLimit, asked)
	}
}

func (s *serviceCommand) job() (service.Job, error) {
	binary, binaryErr := s.binary()
	path, named := config.Locate(s.configPath)
	path, pathErr := filepath.Abs(path)
	_, flagErr := s.flags.check()
	command := []string{binary, "serve"}
	if named { // the default file may be absent, which naming it would make an error
		command = append(command, "--config", path)
	}
	return service.Job{
		Command: append(command, "--log-format", s.flags.logFormat, "--log-level", s.flags.logLevel,
			"--drain-timeout", s.flags.drainTimeout.String()),
		Path:        os.Getenv("PATH"),
		EnvFile:     filepath.Join(filepath.Dir(path), "env"),
		StopTimeout: s.flags.drainTimeout + stopMargin,
	}, errors.Join(binaryErr, pathErr, flagErr)
}

func (s *serviceCommand) print(manager *service.Manager) (string, error) {
	job, err := s.job()
	if err != nil {
		return "", err
	}
	return manager.Render(job)
}

func (s *serviceCommand) install(manager *service.Manager) (string, error) {
	job, err := s.job()
	if err != nil {
		return "", err
	}
	if isGoRun(job.Command[0]) {
		return "", errors.New("this binary is a temporary one from `go run`: run `go install ./cmd/proxyd`, and install the service with that")
	}
	cfg, err := s.load()
	if err == nil {
		if problems, _ := cfg.CheckCertificates(time.Now()); len(problems) > 0 {
			err = problems
		}
	}
	if err != nil {
		return "", fmt.Errorf("the service would not work with this config:\n%w", err)
	}
	var b strings.Builder
	backup, err := manager.Install(job, s.run)
	if backup != "" {
		fmt.Fprintf(&b, "The earlier definition is kept as %s.\n", backup)
	}
	if err != nil {
		return b.String(), err
	}
	fmt.Fprintf(&b, "Installed %s and started it.\n\n  proxyd status\n  %s\n\n", manager.File, manager.Logs)
	b.WriteString("The service does not see this shell's variables")
	if names := seatKeyVariables(cfg); len(names) > 0 {
		fmt.Fprintf(&b, ", such as %s", strings.Join(names, ", "))
	}
	if cfg.HasKeys() {
		b.WriteString(", and does not start while an agent's key_env is unset")
	}
	b.WriteString(".\nGive it keys with api_key_file, api_key_cmd and key_file")
	if s.manager == service.Systemd {
		fmt.Fprintf(&b, ", or as NAME=value lines in %s.\nTo keep it up while you are logged out: loginctl enable-linger\n", job.EnvFile)
	} else {
		b.WriteString(".\n")
	}
	return b.String(), nil
}

// seatKeyVariables names the variables of this environment from which seats take their keys.
func seatKeyVariables(cfg *config.Config) []string {
	var names []string
	for _, seat := range cfg.Seats {
		for _, key := range seat.Keys {
			if os.Getenv(key.Env) != "" && !slices.Contains(names, key.Env) {
				names = append(names, key.Env)
			}
		}
	}
	return names
}

func (s *serviceCommand) uninstall(manager *service.Manager) (string, error) {
	found, err := manager.Uninstall(s.run)
	switch {
	case err != nil:
		return "", err
	case !found:
		return fmt.Sprintf("No service is installed at %s.\n", manager.File), nil
	}
	return fmt.Sprintf("Stopped the service and removed %s. Config and state are kept.\n", manager.File), nil
}

func runServiceManager(command []string) error {
	if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, bytes.TrimSpace(output))
	}
	return nil
}

// isGoRun reports whether a binary is the temporary one that `go run` builds.
func isGoRun(binary string) bool { return strings.Contains(binary, "go-build") }
