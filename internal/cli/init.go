package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
)

func newInitCommand(g *globals) *cobra.Command {
	var locals []string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first config",
		Long: `Write a short config from the provider keys in the environment and the servers named with --local.

The config names each key's variable and never holds the key. An existing config is never replaced.`,
		Example: "  proxyd init\n  proxyd init --local qwen3=localhost:8080 --local claude-fable-5=localhost:3456",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, _ := config.Locate(g.configPath)
			return initConfig(newTerminal(cmd.OutOrStdout()), path, locals, g.configPath != "")
		},
	}
	cmd.Flags().StringArrayVar(&locals, "local", nil, "a model on a server of your own, as `NAME=URL` (repeatable, in the order of the ladder)")
	return cmd
}

func initConfig(t terminal, path string, locals []string, flagged bool) error {
	servers, err := parseLocalServers(locals)
	if err != nil {
		return err
	}
	text := config.Starter(servers, os.Getenv)
	cfg, err := config.Parse(path, []byte(text))
	if problems, ok := errors.AsType[config.Problems](err); ok { // their lines are those of a file that will not exist
		said := make([]string, len(problems))
		for i, p := range problems {
			said[i] = p.Message
		}
		return fmt.Errorf("nothing was written: %s", strings.Join(said, "; "))
	}
	if err != nil {
		return err
	}
	if err := createConfig(path, text); err != nil {
		return err
	}
	t.line(phrase{inkGreen, "Wrote "}, phrase{text: path})
	t.line()
	showCredentials(t, cfg)
	showHostTools(t, cfg)
	showFirstSteps(t, path, flagged, servers)
	return nil
}

func parseLocalServers(flags []string) ([]config.LocalServer, error) {
	servers := make([]config.LocalServer, len(flags))
	for i, flag := range flags {
		name, address, _ := strings.Cut(flag, "=")
		if name == "" || address == "" || strings.Contains(name, "://") {
			return nil, errors.New("--local takes a model's name and its server's address, as in --local qwen3=localhost:8080")
		}
		servers[i] = config.LocalServer{Model: name, URL: address}
	}
	return servers, nil
}

// createConfig writes the config, which must be new, and the schema that it names.
func createConfig(path, text string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("cannot find %s without a home directory: give a full path with --config", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is: edit it, or name a new file with --config", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.WriteFile(filepath.Join(filepath.Dir(path), config.SchemaName), []byte(config.Schema()), 0o600)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path)) // half a config would block the next try
	}
	return nil
}

func showFirstSteps(t terminal, path string, flagged bool, servers []config.LocalServer) {
	where := ""
	if flagged {
		where = " --config " + shellArgument(path)
	}
	step := func(command, does string) {
		t.line(phrase{inkDim, "  # " + does})
		t.line(phrase{text: "  proxyd " + command + where})
	}
	t.heading("Next")
	step("check", "Validate it after each edit.")
	step("run claude", "Start Claude Code through proxyd; codex and gemini work likewise.")
	if len(servers) > 0 {
		step("run claude --model "+shellArgument(servers[0].Model), "The same on your own server, with no login.")
	}
}
