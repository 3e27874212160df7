package e2e

import (
	"context"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

type anthropicSDK struct {
	client anthropic.Client
	params anthropic.MessageNewParams
}

func newAnthropicSDK(url string) *anthropicSDK {
	schema := anthropic.ToolInputSchemaParam{Properties: map[string]any{"path": map[string]any{"type": "string"}}}
	return &anthropicSDK{
		client: anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey("dummy"), option.WithMaxRetries(0)),
		params: anthropic.MessageNewParams{
			Model: "main", MaxTokens: 2048,
			Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Read both files."))},
			Tools:    []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(schema, "peek")},
		},
	}
}

func (s *anthropicSDK) send(ctx context.Context, stream bool) (*anthropic.Message, error) {
	if !stream {
		return s.client.Messages.New(ctx, s.params)
	}
	events := s.client.Messages.NewStreaming(ctx, s.params)
	defer events.Close()
	var message anthropic.Message
	for events.Next() {
		if err := message.Accumulate(events.Current()); err != nil {
			return nil, err
		}
	}
	return &message, events.Err()
}

func (s *anthropicSDK) ask(ctx context.Context, stream bool) (heard, error) {
	message, err := s.send(ctx, stream)
	if err != nil {
		return heard{}, err
	}
	usage := message.Usage
	h := heard{Input: usage.InputTokens + usage.CacheReadInputTokens, Output: usage.OutputTokens}
	var results []anthropic.ContentBlockParamUnion
	for _, block := range message.Content {
		switch block := block.AsAny().(type) {
		case anthropic.TextBlock:
			h.Text += block.Text
		case anthropic.ToolUseBlock:
			h.Calls = append(h.Calls, block.Name+string(block.Input))
			results = append(results, anthropic.NewToolResultBlock(block.ID, "42", false))
		}
	}
	if results != nil {
		s.params.Messages = append(s.params.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
	}
	return h, nil
}

func (*anthropicSDK) refusal(err error) (int, string) {
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode, e.RawJSON()
	}
	return 0, ""
}

func (s *anthropicSDK) models(ctx context.Context) (names []string, err error) {
	pages := s.client.Models.ListAutoPaging(ctx, anthropic.ModelListParams{})
	for pages.Next() {
		names = append(names, pages.Current().ID)
	}
	return names, pages.Err()
}
