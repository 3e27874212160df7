package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/titanous/json5"

	"proxyd/internal/config"
)

// fromJSON5 rewrites the file as JSON, which is YAML too.
func fromJSON5(path, text string) (string, error) {
	const mostBrackets = 10_000 // the parser recurses without a bound
	if strings.Count(text, "{")+strings.Count(text, "[") > mostBrackets {
		return "", fmt.Errorf("%s has more than %d lists and objects", path, mostBrackets)
	}
	var document any
	err := json5.Unmarshal([]byte(text+"\n"), &document)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return "", fmt.Errorf("%s:%d: this is not valid JSON5: %w", path, 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
	}
	var plain []byte
	if err == nil {
		plain, err = json.Marshal(document)
	}
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	return string(plain), nil
}

// claudeCodeRouter names each seat PROVIDER,MODEL, so that what users type after /model still works.
func (d *draft) claudeCodeRouter(root *setting) error {
	milliseconds, _ := root.get("API_TIMEOUT_MS").number(1, 1e9)
	for _, p := range root.get("Providers", "providers").items() {
		d.routerProvider(p, milliseconds/1000)
	}
	d.seatGroups()
	d.routerRules(root.get("Router"), root.get("fallback"))
	d.agentKey("claude-code", root.get("APIKEY"), true)
	d.listener(root.get("HOST"), root.get("PORT"))
	return nil
}

func (d *draft) routerProvider(p *setting, timeout float64) {
	name, base, models := d.expanded(p.get("name")), d.address(p.get("api_base_url")), p.get("models").items()
	if name == "" || base == "" || len(models) == 0 {
		p.leave("it needs a name, an api_base_url and models")
		return
	}
	transformer := p.get("transformer")
	for _, model := range models {
		id := d.expanded(model)
		if id == "" {
			continue
		}
		uses := slices.Concat(transformer.get("use").items(), transformer.get(id).get("use").items())
		s := seatAt(base, routerDialect(base, uses), anyServer)
		s.Name, s.Model, s.TTFBTimeout = name+","+id, id, timeout
		d.seatKey(&s, p.get("api_key"), name)
		for _, use := range uses {
			d.transform(&s, use)
		}
		d.add(model, member{seat: s})
	}
}

// transformerOf takes apart an entry of use, which is a name or [name, options].
func transformerOf(use *setting) (name, options *setting) {
	parts := append(slices.Clone(use.items()), nil, nil)
	return parts[0], parts[1]
}

func routerDialect(endpoint string, uses []*setting) string {
	for _, use := range uses {
		name, _ := transformerOf(use)
		if dialect := map[string]string{"gemini": config.Gemini, "anthropic": config.Messages, "openai-responses": config.Responses}[strings.ToLower(name.peek())]; dialect != "" {
			name.text()
			return dialect
		}
	}
	endpoint = strings.TrimRight(endpoint, "/")
	last := endpoint[strings.LastIndex(endpoint, "/")+1:]
	return cmp.Or(map[string]string{"messages": config.Messages, "responses": config.Responses, "models": config.Gemini}[last], config.Chat)
}

func (d *draft) transform(s *seat, use *setting) {
	name, options := transformerOf(use)
	switch kind := strings.ToLower(name.peek()); {
	case name == nil || name.taken && options == nil:
	case kind == "maxtoken":
		name.text()
		s.MaxTokens = options.get("max_tokens").count()
	case kind == s.Provider:
		name.text()
		d.extraBody(s, options.get("provider"))
	case !name.taken && kind != "" && !looksSecret(kind):
		use.leave("proxyd has nothing that stands for the transformer %s", kind)
	}
}

// routerRules keeps the order in which claude-code-router tries its routes.
func (d *draft) routerRules(router, fallback *setting) {
	seatOf := func(s *setting) string {
		provider, model, _ := strings.Cut(d.expanded(s), ",")
		return strings.TrimSpace(provider) + "," + strings.TrimSpace(model)
	}
	route := func(name string) string {
		s := router.get(name)
		to := seatOf(s)
		if d.group(to) == nil {
			if !s.isEmpty() {
				s.leave(notCarried)
			}
			return ""
		}
		d.fallBack(to, fallback.get(name), seatOf)
		return to
	}
	byDefault := route("default")
	add := func(name, to string, condition when) {
		d.out.Rules = append(d.out.Rules, rule{name, condition, to})
		router.note("its rules hold even for a caller that names PROVIDER,MODEL: add model: \"claude-*\" to a rule's when to spare those")
	}
	if to := route("longContext"); to != "" {
		add("long-context", to, when{OverTokens: cmp.Or(router.get("longContextThreshold").count(), 60_000)})
	}
	if to := route("background"); to != "" {
		add("background", to, when{Kind: "background"})
		add("haiku", to, when{Model: "*claude*haiku*"})
	}
	if to := route("webSearch"); to != "" {
		add("web-search", to, when{Kind: "search"})
	}
	if to := route("think"); to != "" {
		add("think", to, when{Kind: "plan"})
		router.get("think").note("now takes plan mode alone, since Claude Code asks for thinking on every turn")
	}
	if byDefault != "" {
		set(&d.out.Aliases, "*", byDefault)
	}
}
