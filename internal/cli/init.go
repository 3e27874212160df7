package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
)

func newInitCommand(g *globals) *cobra.Command {
	var locals []string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first config",
		Long: `Write a short config from the provider keys in the environment and the servers named with --local, with a ladder through them all.

Each server is asked for its models and their sizes. The config names each key's variable and never holds the key.
An existing config is never replaced.`,
		Example: "  proxyd init\n  proxyd init --local localhost:8080 --local claude-fable-5=localhost:3456",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, _ := config.Locate(g.configPath)
			return initConfig(cmd.Context(), newTerminal(cmd.OutOrStdout()), path, locals, g.configPath != "")
		},
	}
	cmd.Flags().StringArrayVar(&locals, "local", nil, "a server of your own, as `[NAME=]URL` (repeatable, in the order of the ladder)")
	return cmd
}

func initConfig(ctx context.Context, t terminal, path string, locals []string, flagged bool) error {
	models, remarks, err := localModels(ctx, locals)
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	text, unfinished := config.Starter(models, os.Getenv)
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
	showLadder(t, cfg)
	if len(unfinished) == 0 && !slices.ContainsFunc(cfg.Seats, func(s *config.Seat) bool { return s.NeedsKey && ownCredential(s) != "" }) {
		remarks = append(remarks, noKeysRemark(models))
	}
	if remarks = slices.Concat(remarks, smallWindows(cfg, models), unfinished); len(remarks) > 0 {
		t.line()
	}
	for _, remark := range remarks {
		t.wrap(phrase{inkYellow, "note  "}, phrase{text: remark})
	}
	showFirstSteps(t, path, flagged, models)
	return nil
}

// localModels asks each server, in the order given.
func localModels(ctx context.Context, flags []string) (models []config.LocalModel, remarks []string, err error) {
	taken := map[string]bool{}
	for _, flag := range flags {
		server, err := parseLocalServer(flag)
		if err != nil {
			return nil, nil, err
		}
		seats, remark, err := server.seats(ctx)
		if err != nil {
			return nil, nil, err
		}
		if remark != "" {
			remarks = append(remarks, remark)
		}
		for _, seat := range seats {
			for n, stem := 2, seat.Name; taken[seat.Name] && server.name == ""; n++ {
				seat.Name = fmt.Sprint(stem, "-", n)
			}
			taken[seat.Name], models = true, append(models, seat)
		}
	}
	return models, remarks, nil
}

func parseLocalServer(flag string) (s localServer, err error) {
	var named bool
	if s.name, s.address, named = strings.Cut(flag, "="); !named || strings.Contains(s.name, "://") || strings.Contains(s.name, "?") {
		s.name, s.address = "", flag
	}
	if s.base, err = config.ServerURL(s.address); err != nil {
		return s, fmt.Errorf("the address given with --local %w", err)
	}
	return s, nil
}

func showLadder(t terminal, cfg *config.Config) {
	ladder, ok := cfg.Resolve("claude-")
	if !ok || len(ladder.Steps) == 1 {
		return
	}
	names := []string{ladder.Name}
	for _, step := range ladder.Steps[1:] {
		name := step[0].Seat.Name
		if step[0].Seat.Model == "" {
			name = step[0].Model
		}
		names = append(names, name)
	}
	t.heading("Claude Code's ladder")
	t.wrap(phrase{text: "  "}, phrase{text: strings.Join(names, " > ")})
}

func noKeysRemark(models []config.LocalModel) string {
	const found = "No provider's key, such as $OPENROUTER_API_KEY or $DEEPSEEK_API_KEY, is set in the environment, "
	if len(models) > 0 {
		return found + "so only your own servers are fallbacks."
	}
	return found + "so there is nothing to fall back to. Add a seat to the file, or delete it and run init again with a key exported or with --local."
}

func smallWindows(cfg *config.Config, models []config.LocalModel) (remarks []string) {
	const enough = 32_000
	for _, m := range models {
		if window := cfg.Seat(strings.TrimSpace(m.Name)).ContextWindow; !m.Spare && window > 0 && window < enough {
			remarks = append(remarks, fmt.Sprintf("%s has a context_window of %d tokens, and a coding agent needs %d or more: raise it on the server and in the config.", m.Name, window, enough))
		}
	}
	return remarks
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

func showFirstSteps(t terminal, path string, flagged bool, models []config.LocalModel) {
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
	if len(models) > 0 {
		step("run claude --model "+shellArgument(models[0].Name), "The same on your own server, with no login.")
	}
}
