package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"google.golang.org/genai"
)

type googleSDK struct {
	client  *genai.Client
	history []*genai.Content
}

func newGoogleSDK(t *testing.T, url string) *googleSDK {
	t.Helper()
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		APIKey: "dummy", Backend: genai.BackendGeminiAPI,
		HTTPOptions: genai.HTTPOptions{BaseURL: url, RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(1))}},
	})
	must(t, err)
	return &googleSDK{client, genai.Text("Read both files.")}
}

func (s *googleSDK) send(ctx context.Context, stream bool) (chunks []*genai.GenerateContentResponse, err error) {
	config := &genai.GenerateContentConfig{Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{
		Name:       "peek",
		Parameters: &genai.Schema{Type: genai.TypeObject, Properties: map[string]*genai.Schema{"path": {Type: genai.TypeString}}},
	}}}}}
	if !stream {
		whole, err := s.client.Models.GenerateContent(ctx, "main", s.history, config)
		return append(chunks, whole), err
	}
	for chunk, err := range s.client.Models.GenerateContentStream(ctx, "main", s.history, config) {
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
	return chunks, nil
}

func (s *googleSDK) ask(ctx context.Context, stream bool) (heard, error) {
	chunks, err := s.send(ctx, stream)
	if err != nil {
		return heard{}, err
	}
	var h heard
	var parts []*genai.Part
	for _, chunk := range chunks {
		if u := chunk.UsageMetadata; u != nil {
			h.Input, h.Output = int64(u.PromptTokenCount), int64(u.CandidatesTokenCount+u.ThoughtsTokenCount)
		}
		if len(chunk.Candidates) > 0 && chunk.Candidates[0].Content != nil {
			parts = append(parts, chunk.Candidates[0].Content.Parts...)
		}
	}
	model, results := &genai.Content{Role: genai.RoleModel}, &genai.Content{Role: genai.RoleUser}
	for _, part := range parts {
		if part.Text != "" || part.FunctionCall != nil || part.ThoughtSignature != nil {
			model.Parts = append(model.Parts, part)
		}
		if !part.Thought {
			h.Text += part.Text
		}
		if call := part.FunctionCall; call != nil {
			args, _ := json.Marshal(call.Args) // They came from JSON.
			h.Calls = append(h.Calls, call.Name+string(args))
			result := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": "42"}}
			results.Parts = append(results.Parts, &genai.Part{FunctionResponse: result})
		}
	}
	if results.Parts != nil {
		s.history = append(s.history, model, results)
	}
	return h, nil
}

func (*googleSDK) refusal(err error) (int, string) {
	e, _ := errors.AsType[genai.APIError](err)
	return e.Code, e.Message
}

func (s *googleSDK) models(ctx context.Context) (names []string, err error) {
	for model, err := range s.client.Models.All(ctx) {
		if err != nil {
			return nil, err
		}
		names = append(names, strings.TrimPrefix(model.Name, "models/"))
	}
	return names, nil
}
