package cli

import (
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"proxyd/internal/alert"
)

func newAlertsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "Try the config's alerts",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "test",
		Short: "Send a test alert to each hook, and exit 1 if one does not take it",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return testAlerts(cmd, g) },
	})
	return cmd
}

func testAlerts(cmd *cobra.Command, g *globals) error {
	cfg, err := g.load()
	if err != nil {
		return err
	}
	if len(cfg.Alerts) == 0 {
		return errors.New("there is no hook to try: list one under alerts in the config, and set any variable that its url_env names")
	}
	failures := make([]error, len(cfg.Alerts))
	var sending sync.WaitGroup
	for i, hook := range cfg.Alerts {
		sending.Go(func() { failures[i] = alert.SendTest(cmd.Context(), hook) })
	}
	sending.Wait()

	t := newTerminal(cmd.OutOrStdout())
	for i, failure := range failures {
		outcome := phrase{inkGreen, "sent"}
		if failure != nil {
			outcome, err = phrase{inkRed, "failed: " + failure.Error()}, exitStatus(1)
		}
		t.line(phrase{text: fmt.Sprintf("hook %d (%s): ", i+1, cfg.Alerts[i].Format)}, outcome)
	}
	return err
}
