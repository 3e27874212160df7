package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/config"
)

func newCheckCommand(g *globals) *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the config, and say what it will do",
		Long: `Validate the config, and say whose credential each seat will use and what is legal but likely wrong.

It dials no seat and runs no key command. It exits 1 on errors, and 0 on warnings alone.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if schema {
				_, err := fmt.Fprint(cmd.OutOrStdout(), config.Schema())
				return err
			}
			return checkConfig(newTerminal(cmd.OutOrStdout()), g)
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the config's JSON Schema, for editors, and check nothing")
	return cmd
}

func checkConfig(t terminal, g *globals) error {
	var warnings config.Problems
	cfg, err := g.load()
	errs, refused := errors.AsType[config.Problems](err)
	if err != nil && !refused {
		return err
	}
	if !refused {
		errs, warnings = cfg.CheckCertificates(time.Now())
		warnings = slices.Concat(cfg.Warnings, warnings)
	}
	if len(errs) > 0 {
		showConfigProblems(t, phrase{inkRed, "error    "}, errs)
		t.line()
		t.line(phrase{inkRed, "REFUSED  "}, phrase{text: howMany(len(errs), "error")})
		return exitStatus(1)
	}
	showCredentials(t, cfg)
	showHostTools(t, cfg)
	if len(warnings) > 0 {
		t.line()
		showConfigProblems(t, phrase{inkYellow, "warning  "}, warnings)
	}
	t.line()
	t.wrap(phrase{inkGreen, "OK  "}, phrase{text: dotted(
		cmp.Or(cfg.Path, "the built-in config (proxyd init writes one of your own)"),
		howMany(len(cfg.Seats), "seat"), howMany(len(warnings), "warning"),
	)})
	return nil
}

func showConfigProblems(t terminal, lead phrase, problems config.Problems) {
	for _, p := range problems {
		t.wrap(lead, phrase{text: p.String()})
	}
}

func showCredentials(t terminal, cfg *config.Config) {
	rows := make([][]phrase, len(cfg.Seats))
	for i, s := range cfg.Seats {
		dialect := s.Wire(cmp.Or(s.Model, s.Name), "", false).Dialect
		rows[i] = []phrase{{inkBold, s.Name}, {text: dialect}, {text: s.BaseURL.Host}, seatCredential(s)}
	}
	t.table([]string{"SEAT", "DIALECT", "HOST", "CREDENTIAL"}, rows)
}

// seatCredential says whose credential a seat is sent.
func seatCredential(s *config.Seat) phrase {
	own := ownCredential(s)
	forwarded := slices.DeleteFunc(config.Dialects(), func(d string) bool { return !s.ForwardsAuth(d) })
	callers := "the caller's own"
	if len(forwarded) < len(config.Dialects()) {
		callers += " (" + strings.Join(forwarded, " and ") + " callers)"
	}
	switch {
	case len(forwarded) > 0 && own != "":
		return phrase{text: callers + ", else " + own}
	case len(forwarded) > 0:
		return phrase{text: callers}
	case own != "":
		return phrase{text: own}
	case s.NeedsKey:
		return phrase{inkYellow, "missing: " + unsetVariables(s)}
	}
	return phrase{inkDim, "none"}
}

func ownCredential(s *config.Seat) string {
	var variables []string
	for _, key := range s.Keys {
		if key.Env != "" && key.IsSet() {
			variables = append(variables, "$"+key.Env)
		}
	}
	keysIn := func(n int, place string) string {
		if n == 1 {
			return "the key in " + place
		}
		return fmt.Sprintf("the %d keys in %s", n, place)
	}
	switch first := s.Keys[0]; {
	case s.Auth == config.AuthAWS:
		return "this machine's AWS credentials"
	case s.Auth == config.AuthGoogle:
		return "this machine's Google credentials"
	case first.Cmd != "":
		return "the output of api_key_cmd"
	case first.File != "": // its path is not shown, since people paste keys there
		return keysIn(len(s.Keys), "api_key_file")
	case len(variables) > 0:
		return keysIn(len(variables), strings.Join(variables, ", "))
	case first.Value != "":
		return keysIn(len(s.Keys), "api_key")
	case s.HasKeyHeader():
		return "the key in headers"
	case s.MTLS:
		return "the certificate in mtls_cert"
	}
	return ""
}

func unsetVariables(s *config.Seat) string {
	names := make([]string, len(s.Keys))
	for i, key := range s.Keys {
		names[i] = "$" + key.Env
	}
	if len(names) > 1 {
		return "none of " + strings.Join(names, ", ") + " is set"
	}
	return names[0] + " is not set"
}

func showHostTools(t terminal, cfg *config.Config) {
	var names, byPort []string
	for _, s := range cfg.Seats {
		if s.HostTools {
			names = append(names, s.Name)
		}
		if s.HostToolsByPort {
			byPort = append(byPort, s.Name)
		}
	}
	if len(names) == 0 {
		return
	}
	t.heading("Host-tools seats: " + strings.Join(names, ", "))
	indent := phrase{text: "  "}
	t.wrap(indent, phrase{text: "Such a seat runs safe tools, Claude Code's among them, on the bridge's machine and in its directory, not the caller's. " +
		"To keep an agent's tools on its own machine, give it tool_owner: client under agents, and it skips these seats."})
	if len(byPort) > 0 {
		t.wrap(indent, phrase{text: "Going by the port alone: " + strings.Join(byPort, ", ") + ". An ordinary server needs host_tools: false; proxyd probe tells which it is."})
	}
}
