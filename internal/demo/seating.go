package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proxyd/internal/standin"
	"proxyd/internal/translate"
)

// Model is what every request of the seating table asks for.
const Model = "claude-fable-5"

// Row is a request of the seating table, and what was seen of it at both ends.
type Row struct {
	Tools []string
	// OwnsTools is set if the request had x-sanctum-tool-owner: client.
	OwnsTools bool

	// The rest of these come from the reply. Chain lists the rungs walked, and Reasons the codes for which they lost, each once.
	ID, Seated     string
	Chain, Reasons []string
	Banner, Answer string
	// BridgeDials is how many requests the host-tools seats received, by their own count.
	BridgeDials int
}

// Seating asks for Model with one set of tools after another. No other traffic may run meanwhile.
func (d *Demo) Seating(ctx context.Context) ([]Row, error) {
	rows := []Row{
		{},
		{Tools: []string{"Bash", "Read"}},
		{Tools: []string{"Bash", "TaskCreate"}},
		{Tools: []string{"TaskCreate", "TaskUpdate"}},
		{Tools: []string{"FutureWidgetZ9"}},
		{Tools: []string{"ipython"}},
		{Tools: []string{"my_custom_tool"}},
		{Tools: []string{"Bash"}, OwnsTools: true},
	}
	for i := range rows {
		if err := d.fill(ctx, &rows[i]); err != nil {
			return nil, fmt.Errorf("the demo's request with the tools %v: %w", rows[i].Tools, err)
		}
	}
	return rows, nil
}

func (d *Demo) fill(ctx context.Context, row *Row) error {
	client := d.client("claude-code", standin.Messages)
	if row.OwnsTools {
		client = client.With("x-sanctum-tool-owner", "client")
	}
	conversation := standin.Prompt(Model, "Who is there?")
	conversation.Tools, conversation.Stream = standin.Tools(row.Tools...), true

	before := d.bridgeDials()
	reply, err := client.Send(ctx, conversation)
	if err != nil {
		return err
	}
	if err := reply.Err(); err != nil {
		return err
	}
	row.BridgeDials = d.bridgeDials() - before
	row.read(reply)
	return nil
}

func (row *Row) read(reply *standin.Reply) {
	row.ID, row.Seated = reply.Header.Get("x-sanctum-request-id"), reply.Header.Get("x-sanctum-seated")
	row.Chain = strings.Split(reply.Header.Get("x-sanctum-route-chain"), " > ")
	for loss := range strings.SplitSeq(reply.Header.Get("x-sanctum-route-why"), "; ") {
		_, reason, _ := strings.Cut(loss, "=")
		if reason, _, _ = strings.Cut(reason, "("); reason != "" && !slices.Contains(row.Reasons, reason) {
			row.Reasons = append(row.Reasons, reason)
		}
	}
	if row.Answer = reply.Text(); strings.HasPrefix(row.Answer, translate.RouteBanner) {
		row.Banner, row.Answer, _ = strings.Cut(row.Answer, "\n\n")
	}
}

func (d *Demo) bridgeDials() (n int) {
	for _, bridge := range d.bridges {
		n += bridge.Count()
	}
	return n
}
