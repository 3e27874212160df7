package reply

import (
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// sources ends the answer to a translated web search with a list of the pages found. Each vendor puts
// those in fields of its own, which the client's dialect does not have.
type sources struct {
	inBlock bool // a call that was cut short stays open, and nothing may follow it
}

func (s *sources) Push(e *llm.Event, out *Out) error {
	if found := out.reply.Seat.Sources; e.Kind == llm.End && !s.inBlock && len(found) > 0 && e.Ending.Stop != llm.StopRefusal {
		if err := out.SendBlock(llm.Event{Block: llm.Text, Text: listOf(found)}); err != nil {
			return err
		}
	}
	s.inBlock = e.Kind != llm.Close
	return out.Send(e)
}

// listOf puts the titled pages first: they are the ones that the answer cites.
func listOf(found []llm.Source) rawjson.Str {
	cited, others := rawjson.Str(`\n\nSources:`), rawjson.Str(nil)
	for _, page := range found {
		if page.Title.IsBlank() {
			others = append(append(others, `\n- `...), oneLine(page.URL)...)
			continue
		}
		cited = append(append(cited, `\n- `...), oneLine(page.Title)...)
		cited = append(append(cited, `: `...), oneLine(page.URL)...)
	}
	return append(cited, others...)
}

// oneLine keeps a page's own words from passing for further entries, or for the answer.
func oneLine(text rawjson.Str) rawjson.Str {
	return rawjson.Quote(strings.Join(strings.Fields(text.String()), " "))
}
