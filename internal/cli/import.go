package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
	"proxyd/internal/importer"
)

func newImportCommand(g *globals) *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Make a config from that of LiteLLM, claude-code-router or CLIProxyAPI",
		Long: `Print a config made from that of LiteLLM, claude-code-router or CLIProxyAPI, and list on standard error all that was not carried.

Variables stay variables, and a key written in FILE is never copied. No file is ever replaced.`,
		Example: "  proxyd import litellm.yaml\n  proxyd import --write ~/.claude-code-router/config.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			said := newTerminal(cmd.ErrOrStderr())
			result, err := importer.Import(args[0], os.Getenv)
			if err != nil { // the list says why nothing was left to make a config of
				showRemarks(said, "Not carried from "+result.Peer, result.Left)
				return err
			}
			path, _ := config.Locate(g.configPath)
			if write {
				err = createConfig(path, config.SchemaLine+result.Config)
			} else {
				_, err = fmt.Fprint(cmd.OutOrStdout(), result.Config)
			}
			if err != nil {
				return err
			}
			showRemarks(said, "Not carried from "+result.Peer, result.Left)
			showRemarks(said, "Carried, with a change or a step for you", result.Notes)
			if write {
				said.line()
				said.line(phrase{inkGreen, "Wrote "}, phrase{text: path + ". proxyd check says what it still lacks."})
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&write, "write", false, "save the config where proxyd reads it, unless a file is there")
	return cmd
}

func showRemarks(t terminal, heading string, remarks []importer.Remark) {
	if len(remarks) > 0 {
		t.heading(heading)
	}
	for _, r := range remarks {
		t.wrap(phrase{text: "  "}, phrase{text: r.String()})
	}
}
