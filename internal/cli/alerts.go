package cli

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"proxyd/internal/alert"
)

func newAlertsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "Try the config's alerts",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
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
	t := newTerminal(cmd.OutOrStdout())
	for _, warning := range cfg.Warnings {
		if strings.Contains(warning.String(), "this alert is never sent") { // and is not among cfg.Alerts
			t.line(phrase{inkRed, warning.String()})
			err = exitStatus(1)
		}
	}
	if len(cfg.Alerts) == 0 && err == nil {
		return errors.New("there is no hook to try: list one under alerts in the config")
	}
	failures := make([]error, len(cfg.Alerts))
	var sending sync.WaitGroup
	for i, hook := range cfg.Alerts {
		sending.Go(func() { failures[i] = alert.SendTest(cmd.Context(), hook) })
	}
	sending.Wait()
	for i, failure := range failures {
		outcome := phrase{inkGreen, "sent"}
		if failure != nil {
			outcome, err = phrase{inkRed, "failed: " + failure.Error()}, exitStatus(1)
		}
		t.line(phrase{text: fmt.Sprintf("hook %d (%s): ", i+1, cfg.Alerts[i].Format)}, outcome)
	}
	return err
}
