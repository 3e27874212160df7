// Package cli is the command line: one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
)

// globals holds the flags that every command takes.
type globals struct{ configPath string }

// load reads the config that the flag, the environment or the default names.
func (g *globals) load() (*config.Config, error) { return config.Load(g.configPath) }

// completeModels offers the config's names to a shell.
func (g *globals) completeModels(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	cfg, err := g.load()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return cfg.Names(), cobra.ShellCompDirectiveNoFileComp
}

// exitStatus is the error of a command that has said all it has to, and only needs to set the exit status.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Run runs the command that args name and returns the exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(stderr, "proxyd:", err)
		return 1
	}
	return 0
}

func newRootCommand() *cobra.Command {
	g := &globals{}
	root := newServeCommand(g) // bare proxyd serves
	root.Use, root.Short = "proxyd", "An LLM router for coding agents whose 200 is real"
	root.Long = root.Short + ".\n\nWithout a command it serves. To see it work with no set-up, run proxyd demo."
	root.Args = nil // so that a misspelt command gets a suggestion
	root.SilenceUsage, root.SilenceErrors = true, true
	root.PersistentFlags().StringVar(&g.configPath, "config", "",
		"config file (default $SANCTUM_PROXY_CONFIG, else ~/.sanctum/sanctum-proxy/config.yaml)")
	root.AddCommand(
		newAlertsCommand(g),
		newCertsCommand(g),
		newCheckCommand(g),
		newDemoCommand(),
		newExplainCommand(g),
		newProbeCommand(g),
		newImportCommand(g),
		newInitCommand(g),
		newKeysCommand(g),
		newModelsCommand(g),
		newRunCommand(g),
		newServeCommand(g),
		newServiceCommand(g),
		newSpendCommand(g),
		newStatusCommand(g),
		newStatusLineCommand(g),
		newVersionCommand(),
		newWhyCommand(g),
	)
	return root
}

// showHelp runs a command that only groups others.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
