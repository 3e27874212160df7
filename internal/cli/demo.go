package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"proxyd/internal/demo"
)

// demoRest is the time between the requests that keep the demo's console moving.
const demoRest = 3 * time.Second

func newDemoCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See it work, with no config, key or network",
		Long: "Run the real daemon over built-in stand-in seats on free ports, and print what becomes of a weak model's answers\nand who is seated for which tools.\n" +
			"It then stays up, with traffic for its console, until Ctrl-C. It reads no config of yours and leaves nothing behind.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			// Uncaught, SIGPIPE would end `proxyd demo --once | head` before it had tidied up.
			brokenPipe := make(chan os.Signal, 1)
			signal.Notify(brokenPipe, syscall.SIGPIPE)
			defer signal.Stop(brokenPipe)

			d, err := demo.Start()
			if err != nil {
				return err
			}
			if err = showDemo(ctx, newTerminal(cmd.OutOrStdout()), d, once); ctx.Err() != nil {
				err = nil // being interrupted is how it ends
			}
			return errors.Join(err, d.Close())
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "print a mend, a flaw and the seating table, and exit")
	return cmd
}

func showDemo(ctx context.Context, t terminal, d *demo.Demo, once bool) error {
	t.wrap(phrase{inkBold, "proxyd demo  "}, phrase{text: "The real daemon, over stand-in seats on this machine."})
	judged, err := d.Judging(ctx)
	if err != nil {
		return err
	}
	showJudging(t, judged)
	rows, err := d.Seating(ctx)
	if err != nil {
		return err
	}
	diverted := rows[max(0, slices.IndexFunc(rows, func(r demo.Row) bool { return r.Seated != demo.Model }))]
	showSeating(t, rows, diverted)
	if once {
		return nil
	}
	if err := d.Round(ctx, 0); err != nil {
		return err
	}
	showNextSteps(t, d, diverted.ID)
	for err == nil {
		err = d.Round(ctx, demoRest)
	}
	return err
}

func showSeating(t terminal, rows []demo.Row, diverted demo.Row) {
	t.heading("A 200 is real behind a bridge too")
	t.line(phrase{text: "Each row is a real request for " + demo.Model + ", which has this ladder:"})
	t.line()
	t.line(phrase{inkBold, "  " + strings.Join(diverted.Chain, " > ")})
	t.line()
	t.wrap(phrase{}, phrase{text: "All but the last are bridges, which run tools themselves. Given a tool that only the caller has, " +
		"a bridge invents the result and answers 200. So proxyd does not dial it, and says why."})
	t.line()
	var cells [][]phrase
	for _, row := range rows {
		cells = append(cells, seatingCells(row))
	}
	t.table([]string{"TOOLS", "SEATED", "WHY", "BRIDGE DIALS", "BANNER"}, cells)
	t.line()
	t.wrap(phrase{}, phrase{inkDim, "Bridges count their own dials. tool-owner is the header x-sanctum-tool-owner."})

	t.heading("What the caller with " + strings.Join(diverted.Tools, " + ") + " read")
	t.wrap(phrase{text: "  "}, phrase{inkYellow, diverted.Banner})
	t.line()
	t.wrap(phrase{text: "  "}, phrase{text: diverted.Answer})
}

func showJudging(t terminal, rows []demo.Judged) {
	t.heading("A 200 is real on a weak model")
	t.wrap(phrase{}, phrase{text: demo.WeakModel + " writes its tool calls as text. An agent would take that for a finished answer, and run nothing."})
	for _, row := range rows {
		verdict := phrase{inkGreen, "mended " + row.Mended + ", the one certain reading"}
		if row.Mended == "" {
			verdict = phrase{inkYellow, "flaw " + strings.Join(row.Reasons, ", ") + ": what was cut short is never completed"}
		}
		t.line()
		t.wrap(phrase{inkDim, "  it wrote  "}, phrase{text: row.Wrote})
		t.wrap(phrase{inkDim, "  proxyd    "}, verdict)
		t.wrap(phrase{inkDim, "  agent got "}, phrase{text: "a real call from " + row.Seated + ": " + row.Call})
	}
}

func seatingCells(row demo.Row) []phrase {
	tools := cmp.Or(strings.Join(row.Tools, " + "), "none")
	if row.OwnsTools {
		tools += ", tool-owner: client"
	}
	seated, why, banner := phrase{inkGreen, row.Seated}, phrase{inkDim, "first choice"}, phrase{inkDim, "no"}
	if len(row.Reasons) > 0 {
		seated.ink, why = inkYellow, phrase{text: strings.Join(row.Reasons, ", ")}
	}
	if row.Banner != "" {
		banner = phrase{text: "yes"}
	}
	return []phrase{{text: tools}, seated, why, {text: strconv.Itoa(row.BridgeDials)}, banner}
}

func showNextSteps(t terminal, d *demo.Demo, id string) {
	t.line()
	t.line(phrase{inkBold, "The console is at "}, phrase{inkGreen, d.URL + "/ui"})
	t.wrap(phrase{}, phrase{text: "It shows five agents in four dialects, a seat that is cooling, a spent cap, and every rung that lost."})

	t.heading("Try, in another terminal")
	suggest := func(comment string, lines ...string) {
		t.line(phrase{inkDim, "  # " + comment})
		for _, line := range lines {
			t.line(phrase{text: "  " + line})
		}
	}
	config := " --config " + shellArgument(d.ConfigPath)
	suggest("be diverted yourself, and read the x-sanctum headers",
		fmt.Sprintf(`curl -i %s/v1/chat/completions -H 'x-sanctum-tool-owner: client' \`, d.URL),
		fmt.Sprintf(`  -d '{"model":%q,"messages":[{"role":"user","content":"Hi"}]}'`, demo.Model))
	suggest("hear the whole story of the answer above", typedName()+" why "+id+config)
	suggest("see the seats' health, and spend against caps", typedName()+" status"+config)
	t.line()
	t.line(phrase{inkDim, "Ctrl-C stops the demo and removes its files."})
}

// typedName is how the user starts this program. Under `go run`, no proxyd is on the PATH.
func typedName() string {
	if isGoRun(os.Args[0]) {
		return "go run ./cmd/proxyd"
	}
	return shellArgument(os.Args[0])
}
