package standin

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

func (responsesCodec) encode(c Conversation) (string, any) {
	out := responsesRequest{
		Model: c.Model, Instructions: c.System, MaxOutputTokens: c.MaxTokens, Stream: c.Stream,
		Include:    []string{"reasoning.encrypted_content"},
		ToolChoice: openAIChoice(c.Choice, responsesTool{Type: "function", Name: c.Choice}),
	}
	for _, turn := range c.Turns {
		out.Input.Value = append(out.Input.Value, responsesItems(turn)...)
	}
	for _, t := range c.Tools {
		tool := responsesTool{Type: cmp.Or(t.Type, "function"), Name: t.Name, Description: t.Description, Parameters: t.schema()}
		if t.Namespace == "" {
			out.Tools = append(out.Tools, tool)
			continue
		}
		i := slices.IndexFunc(out.Tools, func(group responsesTool) bool { return group.Type == "namespace" && group.Name == t.Namespace })
		if i < 0 {
			i, out.Tools = len(out.Tools), append(out.Tools, responsesTool{Type: "namespace", Name: t.Namespace})
		}
		out.Tools[i].Tools = append(out.Tools[i].Tools, tool)
	}
	return "/v1/responses", out
}

func responsesItems(turn Turn) []responsesItem {
	var items []responsesItem
	var parts []responsesPart
	for _, b := range turn.Blocks {
		if turn.Role == RoleAssistant || b.Kind == KindResult {
			items = append(items, responsesItemOf(b))
		} else {
			parts = append(parts, responsesPartOf(b))
		}
	}
	if parts != nil {
		role := words[Role]{{RoleSystem, "developer"}}.write(turn.Role)
		items = append(items, responsesItem{Type: "message", Role: role, Content: textOr[[]responsesPart]{Value: parts}})
	}
	return items
}

func (responsesCodec) readWhole(body []byte, r *Reply) {
	var response responsesResponse
	if r.decode(body, &response) {
		response.read(r)
	}
}

func (res responsesResponse) read(r *Reply) {
	r.expect(res.ID != "" && res.Object == "response" && res.Output != nil, "the response lacks its id, object or output")
	r.Model, r.Blocks = res.Model, responsesBlocks(res.Output)
	r.Ended = r.expect(oneOf(res.Status, "completed incomplete"), "the response ends as %q", res.Status)
	r.Stop = naturalStop(r.Blocks)
	if res.Status == "incomplete" {
		r.Stop = responsesStops().read(res.Incomplete.Reason)
	}
	if u := res.Usage; u != nil {
		r.setOpenAIUsage(u.Input, u.Output, u.Total, u.InputDetails, u.OutputDetails)
	}
}

func responsesBlocks(items []responsesItem) []Block {
	var all []Block
	for _, it := range items {
		_, blocks := it.read()
		all = append(all, blocks...)
	}
	return all
}

// responsesReader follows a stream, in which one item is open at a time.
type responsesReader struct {
	*Reply
	id       string
	sequence int
	items    []responsesItem
	open     bool
	parts    int    // added to the open item
	streamed string // the open item's deltas
}

func (responsesCodec) readStream(frames []frame, r *Reply) {
	reader := responsesReader{Reply: r, sequence: -1}
	for _, f := range frames {
		var e responsesEvent
		if !r.decode(f.data, &e) || r.readError(Responses, f.data) {
			continue
		}
		r.expect(f.name == "" || f.name == e.Type, "event %q holds type %q", f.name, e.Type)
		r.expect(!r.Ended && (r.Error == "" || e.Type == "response.failed"), "%s after the end", e.Type)
		if e.Sequence != nil {
			r.expect(*e.Sequence > reader.sequence, "sequence_number %d follows %d", *e.Sequence, reader.sequence)
			reader.sequence = *e.Sequence
		}
		reader.take(e)
	}
	if !r.Ended {
		r.Blocks = responsesBlocks(reader.items)
		if reader.open && reader.items[len(reader.items)-1].Type == "message" {
			r.Blocks = append(r.Blocks, Text(reader.streamed))
		}
	}
}

func (r *responsesReader) take(e responsesEvent) {
	response := value(e.Response)
	switch name := strings.TrimPrefix(e.Type, "response."); name {
	case "error":
		r.fail(e.Message)
	case "failed":
		r.fail(value(response.Error).Message)
	case "created":
		r.expect(r.id == "" && response.ID != "" && response.Output != nil, "response.created repeats, or lacks an id or output")
		r.id = response.ID
	case "completed", "incomplete":
		r.expect(r.id != "" && response.Status == name, "%s with status %q, or before response.created", e.Type, response.Status)
		r.expect(!r.open, "%s inside an item", e.Type)
		response.read(r.Reply)
		r.expect(reflect.DeepEqual(r.Blocks, responsesBlocks(r.items)), "the final output differs from the item events")
	case "output_item.added":
		r.expect(r.id != "" && !r.open, "an item is added before response.created, or inside another")
		r.expect(e.OutputIndex != nil && *e.OutputIndex == len(r.items), "item %d is added with index %d", len(r.items), value(e.OutputIndex))
		r.items, r.open, r.parts, r.streamed = append(r.items, value(e.Item)), true, 0, ""
	case "output_item.done":
		if r.isOpen(e, value(e.Item).ID) {
			r.finish(value(e.Item))
		}
	case "content_part.added":
		if r.isOpen(e, e.ItemID) {
			r.parts++
		}
	default:
		if strings.HasSuffix(name, ".delta") && r.isOpen(e, e.ItemID) {
			r.expect(name != "output_text.delta" || e.ContentIndex != nil && *e.ContentIndex == r.parts-1, "text for a part that was not added")
			r.streamed += e.Delta
		}
	}
}

func (r *responsesReader) isOpen(e responsesEvent, id string) bool {
	last := len(r.items) - 1
	return r.expect(r.open && e.OutputIndex != nil && *e.OutputIndex == last && id == r.items[last].ID,
		"%s for item %d (%s), which is not open", e.Type, value(e.OutputIndex), id)
}

func (r *responsesReader) finish(item responsesItem) {
	_, blocks := item.read()
	whole := strings.Join(convert(blocks, func(b Block) string { return b.Text + b.Args }), "")
	r.expect(r.streamed == "" || r.streamed == whole, "item %s is done with %q, but streamed %q", item.ID, whole, r.streamed)
	r.expect(item.Type != "reasoning" || item.Summary != nil, "a reasoning item has no summary: Codex cannot read it")
	r.items[len(r.items)-1], r.open = item, false
}
