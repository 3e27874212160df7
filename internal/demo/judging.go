package demo

import (
	"context"
	"fmt"

	"proxyd/internal/standin"
)

// WeakModel is the seat whose server has no tool parser.
const WeakModel = "qwen-small"

const (
	arguments = `{"command": "rm -r src/app/build"}`
	wholeCall = `<tool_call>{"name": "Bash", "arguments": ` + arguments + `}</tool_call>`
	cutCall   = `<tool_call>{"name": "Bash", "arguments": {"command": "rm -r src/app`
)

func writes(text string) standin.Script { return standin.Say(standin.Text(text)) }

// Judged is what WeakModel wrote, and what came of it. All but Wrote is read from the reply.
type Judged struct {
	Row
	Wrote, Mended, Call string
}

// Judging has WeakModel write one call that can be mended, and one that must not be.
func (d *Demo) Judging(ctx context.Context) ([]Judged, error) {
	rows := []Judged{{Wrote: wholeCall}, {Wrote: cutCall}}
	for i, cue := range []string{cueTextCall, cueCutCall} {
		conversation := standin.Prompt(WeakModel, "Remove the build folder. "+cue)
		conversation.Tools, conversation.Stream = standin.Tools("Bash"), true
		reply, err := d.client("claude-code", standin.Messages).Send(ctx, conversation)
		if err == nil {
			err = reply.Err()
		}
		if err != nil {
			return nil, fmt.Errorf("the demo's request for %s: %w", WeakModel, err)
		}
		row := &rows[i]
		row.read(reply)
		row.Mended = reply.Header.Get("x-sanctum-mended")
		for _, call := range reply.Calls() {
			row.Call += call.Name + " " + call.Args
		}
	}
	return rows, nil
}
