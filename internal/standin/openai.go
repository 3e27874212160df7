package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// What OpenAI's two dialects share: errors, usage details, tool choice and embeddings.

const openAINameLimit = 64

type openAIError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

func openAIErrorOf(f refusal) openAIError {
	kind, code := "invalid_request_error", f.code
	switch {
	case f.status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case f.status == http.StatusTooManyRequests:
		kind, code = "rate_limit_error", "rate_limit_exceeded"
	case f.status >= http.StatusInternalServerError:
		kind, code = "server_error", "server_error"
	}
	e := openAIError{Message: f.message, Type: kind}
	if code != "" {
		e.Code = &code
	}
	return e
}

func openAIErrorBody(f refusal) any { return map[string]openAIError{"error": openAIErrorOf(f)} }

type inputDetails struct {
	Cached  int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens,omitempty"`
}

type outputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

func (r *Reply) setOpenAIUsage(input, output int, total *int, in inputDetails, out outputDetails) {
	r.HasUsage = true
	r.Usage = Usage{input - in.Cached - in.Written, in.Cached, in.Written, output, out.Reasoning}
	r.expect(total != nil, "usage has no total_tokens")
	r.expect(total == nil || *total == input+output, "total_tokens is not input plus output")
	r.expect(r.Usage.Input >= 0, "more input is cached than there is")
}

func openAIChoices() words[string] {
	return words[string]{{ChoiceAuto, "auto"}, {ChoiceAny, "required"}, {ChoiceNone, "none"}}
}

// openAIChoice writes a mode as a string, and a forced tool as named.
func openAIChoice[T any](choice string, named T) *textOr[T] {
	switch word := openAIChoices().write(choice); word {
	case "":
		return nil
	case choice:
		return &textOr[T]{Value: named}
	default:
		return &textOr[T]{Text: &word}
	}
}

func checkOpenAIName(name string) error {
	return rule(!legalName(name, openAINameLimit, ""),
		"Invalid 'name' %q: expected a string that matches '^[a-zA-Z0-9_-]+$', of maximum length 64.", name)
}

func judgeEmbedding(r *Request) error {
	var in struct {
		Model string           `json:"model"`
		Input textOr[[]string] `json:"input"`
	}
	err := json.Unmarshal(r.Body, &in)
	r.Model = in.Model
	r.add(RoleUser, blocksOf(in.Input, Text)...)
	return cmp.Or(err,
		rule(in.Model == "", "you must provide a model parameter"),
		rule(len(r.Turns) == 0, "'input' is a required property"))
}

// embeddings gives input i the vector [its length, i, 0.5].
func embeddings(r *Request, tokens int) any {
	type embedding struct {
		Object string    `json:"object"`
		Index  int       `json:"index"`
		Vector []float64 `json:"embedding"`
	}
	list := struct {
		Object string         `json:"object"`
		Model  string         `json:"model"`
		Data   []embedding    `json:"data"`
		Usage  map[string]int `json:"usage"`
	}{Object: "list", Model: r.Model, Usage: map[string]int{"prompt_tokens": tokens, "total_tokens": tokens}}
	for i, input := range r.Blocks(KindText) {
		list.Data = append(list.Data, embedding{"embedding", i, []float64{float64(len(input.Text)), float64(i), 0.5}})
	}
	return list
}
