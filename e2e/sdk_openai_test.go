package e2e

import (
	"context"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

func peekSchema() map[string]any {
	return map[string]any{"type": "object", "properties": map[string]any{"path": map[string]any{"type": "string"}}}
}

type openAISDK struct{ client openai.Client }

func newOpenAISDK(url string) openAISDK {
	return openAISDK{openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey("dummy"), option.WithMaxRetries(0))}
}

func (openAISDK) refusal(err error) (int, string) {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return e.StatusCode, e.Message
	}
	return 0, ""
}

func (s openAISDK) models(ctx context.Context) (names []string, err error) {
	pages := s.client.Models.ListAutoPaging(ctx)
	for pages.Next() {
		names = append(names, pages.Current().ID)
	}
	return names, pages.Err()
}

type chatSDK struct {
	openAISDK
	params openai.ChatCompletionNewParams
}

func newChatSDK(url string) *chatSDK {
	tool := openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "peek", Parameters: peekSchema()})
	return &chatSDK{newOpenAISDK(url), openai.ChatCompletionNewParams{
		Model:    "main",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Read both files.")},
		Tools:    []openai.ChatCompletionToolUnionParam{tool},
	}}
}

func (s *chatSDK) send(ctx context.Context, stream bool) (*openai.ChatCompletion, error) {
	if !stream {
		return s.client.Chat.Completions.New(ctx, s.params)
	}
	params := s.params
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := s.client.Chat.Completions.NewStreaming(ctx, params)
	defer chunks.Close()
	var whole openai.ChatCompletionAccumulator
	for chunks.Next() {
		if !whole.AddChunk(chunks.Current()) {
			return nil, fmt.Errorf("the accumulator refused %s", chunks.Current().RawJSON())
		}
	}
	return &whole.ChatCompletion, chunks.Err()
}

func (s *chatSDK) ask(ctx context.Context, stream bool) (heard, error) {
	completion, err := s.send(ctx, stream)
	if err != nil {
		return heard{}, err
	}
	h := heard{Input: completion.Usage.PromptTokens, Output: completion.Usage.CompletionTokens}
	for _, choice := range completion.Choices {
		h.Text += choice.Message.Content
		s.params.Messages = append(s.params.Messages, choice.Message.ToParam())
		for _, call := range choice.Message.ToolCalls {
			h.Calls = append(h.Calls, call.Function.Name+call.Function.Arguments)
			s.params.Messages = append(s.params.Messages, openai.ToolMessage("42", call.ID))
		}
	}
	return h, nil
}

type responsesSDK struct {
	openAISDK
	params responses.ResponseNewParams
}

func newResponsesSDK(url string) *responsesSDK {
	prompt := responses.ResponseInputItemParamOfMessage("Read both files.", responses.EasyInputMessageRoleUser)
	return &responsesSDK{newOpenAISDK(url), responses.ResponseNewParams{
		Model: "main", Store: openai.Bool(false),
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{prompt}},
		Tools: []responses.ToolUnionParam{responses.ToolParamOfFunction("peek", peekSchema(), false)},
	}}
}

// send turns the failure events into errors, which the library leaves to its caller.
func (s *responsesSDK) send(ctx context.Context, stream bool) (*responses.Response, error) {
	if !stream {
		return s.client.Responses.New(ctx, s.params)
	}
	events := s.client.Responses.NewStreaming(ctx, s.params)
	defer events.Close()
	var response responses.Response
	for events.Next() {
		switch event := events.Current().AsAny().(type) {
		case responses.ResponseCompletedEvent:
			response = event.Response
		case responses.ResponseFailedEvent:
			return nil, errors.New(event.Response.Error.Message)
		case responses.ResponseErrorEvent:
			return nil, errors.New(event.Message)
		}
	}
	return &response, events.Err()
}

func (s *responsesSDK) ask(ctx context.Context, stream bool) (heard, error) {
	response, err := s.send(ctx, stream)
	if err != nil {
		return heard{}, err
	}
	h := heard{Text: response.OutputText(), Input: response.Usage.InputTokens, Output: response.Usage.OutputTokens}
	var replayed, results responses.ResponseInputParam
	for _, item := range response.Output {
		switch item := item.AsAny().(type) {
		case responses.ResponseOutputMessage:
			replayed = append(replayed, responses.ResponseInputItemUnionParam{OfOutputMessage: new(item.ToParam())})
		case responses.ResponseReasoningItem:
			replayed = append(replayed, responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
		case responses.ResponseFunctionToolCall:
			h.Calls = append(h.Calls, item.Name+item.Arguments)
			replayed = append(replayed, responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())})
			result := responses.ResponseInputItemParamOfFunctionCallOutput("42")
			result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
			results = append(results, result)
		}
	}
	s.params.Input.OfInputItemList = append(append(s.params.Input.OfInputItemList, replayed...), results...)
	return h, nil
}
