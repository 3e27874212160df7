package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"proxyd/internal/config"
	"proxyd/internal/dialect"
	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

type explainFlags struct {
	model, toolOwner, request, dialect, agent string
	tools, headers                            []string
	private, noFallback, asJSON               bool
}

func newExplainCommand(g *globals) *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Show the plan for a request, dialling nothing",
		Long: `Show which seat a request would get, and why each earlier one would lose. It dials nothing and needs no daemon.

It knows what has been spent, but not which seats are cooling or full: for that, send the running
daemon the request with x-sanctum-dry-run: 1.`,
		Example: "  proxyd explain --model claude-fable-5 --tool Bash --tool ipython\n  proxyd explain --request body.json --dialect chat",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd, g) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "the model asked for")
	flags.StringArrayVar(&f.tools, "tool", nil, "the name of a tool that the request declares; repeat for more")
	flags.StringVar(&f.toolOwner, "tool-owner", "", "client, as with x-sanctum-tool-owner")
	flags.StringVar(&f.request, "request", "", "a file that holds a whole request body, or - for standard input")
	flags.StringVar(&f.dialect, "dialect", "", "the client's: "+strings.Join(config.Dialects(), ", ")+" (default: as the request looks, else messages)")
	flags.StringVar(&f.agent, "agent", "", "the agent that asks")
	flags.StringArrayVar(&f.headers, "header", nil, "a request header, as 'name: value', for rules on the kind, the project or a header; repeat for more")
	flags.BoolVar(&f.private, "private", false, "as with x-sanctum-private")
	flags.BoolVar(&f.noFallback, "no-fallback", false, "as with x-sanctum-no-fallback")
	flags.BoolVar(&f.asJSON, "json", false, "print the plan as JSON")
	// Neither can fail, since both flags exist.
	_ = cmd.RegisterFlagCompletionFunc("model", g.completeModels)
	_ = cmd.RegisterFlagCompletionFunc("dialect", cobra.FixedCompletions(config.Dialects(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, g *globals) error {
	question, err := f.question(cmd.InOrStdin())
	if err != nil {
		return err
	}
	cfg, err := g.load()
	if err != nil {
		return err
	}
	plan, err := explainOffline(cmd.Context(), cfg, question)
	if err != nil {
		return err
	}
	if f.asJSON {
		return newTerminal(cmd.OutOrStdout()).json(plan)
	}
	writeStory(cmd.OutOrStdout(), cfg, plan)
	return nil
}

func (f *explainFlags) question(stdin io.Reader) (q proxy.Question, err error) {
	q = proxy.Question{Model: f.model, Tools: f.tools, Agent: f.agent, Header: http.Header{}, Dialect: dialect.Named(f.dialect)}
	switch {
	case f.model == "" && f.request == "":
		return q, errors.New("explain needs --model, or a --request that names one")
	case f.toolOwner != "" && !strings.EqualFold(f.toolOwner, "client"):
		return q, fmt.Errorf("--tool-owner is %q: its only value is client", f.toolOwner)
	case f.dialect != "" && q.Dialect == nil:
		return q, fmt.Errorf("--dialect is %q: use one of %s", f.dialect, strings.Join(config.Dialects(), ", "))
	case f.request == "-":
		q.Body, err = readText(stdin)
	case f.request != "":
		var file *os.File
		if file, err = os.Open(f.request); err == nil {
			defer file.Close()
			q.Body, err = readText(file)
		}
	}
	for _, header := range f.headers {
		name, value, found := strings.Cut(header, ":")
		if !found {
			return q, fmt.Errorf("--header is %q: write it as 'name: value'", header)
		}
		q.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	q.Header.Add("X-Sanctum-Tool-Owner", f.toolOwner)
	q.Header.Add("X-Sanctum-Private", fmt.Sprint(f.private))
	q.Header.Add("X-Sanctum-No-Fallback", fmt.Sprint(f.noFallback))
	return q, err
}

// readText reads a saved request, and stops once it is certain to be refused as too large.
func readText(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), proxy.MaxBody+1))
}

func explainOffline(ctx context.Context, cfg *config.Config, q proxy.Question) (*route.Record, error) {
	seats := seat.NewRoster(seat.Options{})
	if err := seats.Apply(cfg); err != nil {
		return nil, err
	}
	return proxy.Explain(ctx, cfg, seats, storedBudget{cfg}, q)
}

// storedBudget opens the spend store only if a cap must be checked, so that most plans need none.
type storedBudget struct{ cfg *config.Config }

func (b storedBudget) Room(ctx context.Context, account ledger.Account) error {
	if !account.Capped() {
		return nil
	}
	reader, err := fleet.OpenReader(fleet.OptionsOf(b.cfg))
	if err != nil {
		return err
	}
	defer reader.Close()
	return reader.Room(ctx, account)
}
