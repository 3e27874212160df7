package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/config"
)

// localServer is a server named with --local.
type localServer struct {
	name, address string // as given; the name may be empty
	base          *url.URL
}

// servedModel is what a server says of one of its models.
type servedModel struct {
	id     string
	window int64 // the size that it runs with, not the most that it could; 0 if unknown
}

// ask decodes the server's answer at a path under its root. With a question, it posts that.
func (s localServer) ask(ctx context.Context, path string, question, answer any) error {
	const patience, largest = 3 * time.Second, 4 << 20
	target := *s.base
	if !strings.HasPrefix(path, "/") {
		target = *target.JoinPath(path)
	} else {
		target.Path, target.RawPath = strings.TrimSuffix(target.Path, "/v1")+path, ""
	}
	method, body := http.MethodGet, []byte(nil)
	if question != nil {
		method = http.MethodPost
		body, _ = json.Marshal(question) // it is a struct of strings
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	client := http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(response.Body, largest)).Decode(answer) != nil {
		return errors.New("its answer is not a list of models")
	}
	return nil
}

// models asks what kind of server this is, and what it serves. Those that are loaded come first.
// Each kind tells its window at a route of its own, and one that does not answer there leaves it unknown.
func (s localServer) models(ctx context.Context) (provider string, models []servedModel, err error) {
	var list struct {
		Data []struct {
			ID      string `json:"id"`
			Owner   string `json:"owned_by"`
			Longest int64  `json:"max_model_len"`
		} `json:"data"`
	}
	route := "/v1/models"
	if regexp.MustCompile(`/v\d`).MatchString(s.base.Path) {
		route = "models"
	}
	if err := s.ask(ctx, route, nil, &list); err != nil {
		return "", nil, err
	}
	const mostModels = 50
	for _, m := range list.Data {
		if m.ID != "" && !strings.Contains(m.ID, "*") && (len(models) < mostModels || m.ID == s.name) {
			models = append(models, servedModel{m.ID, m.Longest})
			provider = map[string]string{"llamacpp": "llama.cpp", "vllm": "vllm"}[m.Owner]
		}
	}
	switch {
	case len(models) == 0:
		return "", nil, errors.New("it lists no model")
	case provider == "llama.cpp":
		s.llamaWindow(ctx, models)
	case provider != "":
	case s.ollamaWindows(ctx, models):
		provider = "ollama"
	case s.lmStudioWindows(ctx, models):
		provider = "lmstudio"
	}
	slices.SortStableFunc(models, func(a, b servedModel) int { return cmp.Compare(min(b.window, 1), min(a.window, 1)) })
	return provider, models, nil
}

// llamaWindow gives the size of one slot. With several models there is none, short of loading each.
func (s localServer) llamaWindow(ctx context.Context, models []servedModel) {
	var props struct {
		Settings struct {
			Window int64 `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if len(models) == 1 && s.ask(ctx, "/props", nil, &props) == nil {
		models[0].window = props.Settings.Window
	}
}

func (s localServer) ollamaWindows(ctx context.Context, models []servedModel) (isOllama bool) {
	var running struct {
		Models []struct {
			Name   string `json:"name"`
			Window int64  `json:"context_length"`
		} `json:"models"`
	}
	if s.ask(ctx, "/api/ps", nil, &running) != nil || running.Models == nil {
		return false
	}
	for _, m := range running.Models {
		setWindow(models, m.Name, m.Window)
	}
	type question struct {
		Model string `json:"model"`
	}
	numCtx := regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)
	for i, m := range models {
		var shown struct {
			Parameters string `json:"parameters"`
		}
		if s.ask(ctx, "/api/show", question{m.id}, &shown) != nil {
			break
		}
		// The model's own setting holds for proxyd's requests, whatever size another client loaded it with.
		if found := numCtx.FindStringSubmatch(shown.Parameters); found != nil {
			models[i].window, _ = strconv.ParseInt(found[1], 10, 32)
		}
	}
	return true
}

func (s localServer) lmStudioWindows(ctx context.Context, models []servedModel) (isLMStudio bool) {
	var list struct {
		Data []struct {
			ID     string `json:"id"`
			State  string `json:"state"`
			Window int64  `json:"loaded_context_length"`
		} `json:"data"`
	}
	if s.ask(ctx, "/api/v0/models", nil, &list) != nil {
		return false
	}
	for _, m := range list.Data {
		setWindow(models, m.ID, m.Window)
		isLMStudio = isLMStudio || m.State != ""
	}
	return isLMStudio
}

func setWindow(models []servedModel, id string, window int64) {
	if at := slices.IndexFunc(models, func(m servedModel) bool { return m.id == id }); at >= 0 {
		models[at].window = window
	}
}

// seats returns the server's seats: the one that was named, or else one for each model that can chat.
// Remark is for a named server that could not be asked, whose seat is written all the same.
func (s localServer) seats(ctx context.Context) (seats []config.LocalModel, remark string, err error) {
	provider, models, err := s.models(ctx)
	seat := func(name string, m servedModel) config.LocalModel {
		return config.LocalModel{Name: name, ID: m.id, URL: s.address, Provider: provider, Window: m.window, Spare: len(seats) > 0}
	}
	switch {
	case err != nil && s.name == "":
		return nil, "", fmt.Errorf("cannot ask %s for its models (%w): start it, or name the model, as in --local qwen3=%[1]s", s.base, err)
	case err != nil:
		return append(seats, seat(s.name, servedModel{})), fmt.Sprintf("%s could not be asked for its models (%v), so check the api_model and context_window of %s.", s.base, err, s.name), nil
	}
	var ids []string
	for _, m := range models {
		if m.id == s.name || m.id == s.name+":latest" {
			return []config.LocalModel{{Name: s.name, ID: m.id, URL: s.address, Provider: provider, Window: m.window}}, "", nil
		}
		if ids = append(ids, m.id); !strings.Contains(strings.ToLower(m.id), "embed") {
			seats = append(seats, seat(shortName(m.id), m))
		}
	}
	switch {
	case s.name == "" && len(seats) > 0:
		return seats, "", nil
	case s.name == "":
		return nil, "", fmt.Errorf("%s has only models for embeddings", s.base)
	case provider == "": // a bridge serves more than it lists
		return []config.LocalModel{{Name: s.name, URL: s.address}}, "", nil
	case len(seats) == 1:
		seats[0].Name = s.name
		return seats, "", nil
	}
	return nil, "", fmt.Errorf("%s has no model named %q: name one of %q, or give the address alone", s.base, s.name, ids)
}

// shortName makes a name of an id that is the path of a file.
func shortName(id string) string {
	if name, isFile := strings.CutSuffix(id, ".gguf"); isFile {
		return name[strings.LastIndexAny(name, `/\`)+1:]
	}
	return id
}
