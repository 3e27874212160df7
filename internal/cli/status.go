package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
	"proxyd/internal/console"
	"proxyd/internal/launch"
)

func newStatusCommand(g *globals) *cobra.Command {
	var (
		asJSON bool
		client statusClient
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show seats, cooldowns, why seats lose, and spend",
		Long: "Show seats, cooldowns, why seats lose, and spend.\n\n" +
			"It asks the running daemon, with the key in $" + launch.KeyVariable + " or else that of an admin agent in the config.\n" +
			"If no daemon is running, it shows what the stores know and exits 1.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := client.status(cmd.Context(), g)
			if err != nil {
				return err
			}
			t := newTerminal(cmd.OutOrStdout())
			if asJSON {
				err = t.json(status)
			} else {
				showStatus(t, status, client.url)
			}
			if err == nil && status.Status == console.Stopped {
				return exitStatus(1)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print the status as JSON")
	flags.StringVar(&client.url, "url", "", "ask the daemon at this URL, and read no config")
	flags.StringVar(&client.caFile, "ca", "", "PEM `file` of the authority that signed the daemon's certificate")
	flags.StringVar(&client.certFile, "cert", "", "PEM `file` of a client certificate")
	flags.StringVar(&client.keyFile, "cert-key", "", "PEM `file` of that certificate's private key")
	cmd.MarkFlagsRequiredTogether("cert", "cert-key")
	return cmd
}

// status asks the daemon, or failing that the stores of the config that would have started it.
func (c *statusClient) status(ctx context.Context, g *globals) (*console.Status, error) {
	if c.url != "" {
		return c.ask(ctx, &config.Config{})
	}
	cfg, err := g.load()
	if err != nil {
		return nil, err
	}
	if cfg.Port == 0 {
		return nil, errors.New("the config lets the daemon pick its port: give its address with --url")
	}
	c.url = daemonURL(cfg)
	status, err := c.ask(ctx, cfg)
	if errors.Is(err, errNoDaemon) {
		return console.StoredStatus(ctx, cfg), nil
	}
	return status, err
}
