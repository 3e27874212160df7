package importer

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"proxyd/internal/config"
)

func (d *draft) liteLLM(root *setting) error {
	d.reference = environReference
	files, err := d.includes(root)
	if err != nil {
		return err
	}
	own, getenv := files.all("environment_variables"), d.getenv
	d.getenv = func(name string) string { return cmp.Or(own.get(name).peek(), getenv(name)) }
	for _, variables := range own {
		variables.leave("proxyd sets no variables: export those that the new config names")
	}
	credentials := files.all("credential_list").items()
	for _, entry := range files.all("model_list").items() {
		params := sections{entry.get("litellm_params")}
		if name := params.get("litellm_credential_name"); name != nil {
			at := slices.IndexFunc(credentials, func(c *setting) bool { return c.get("credential_name").text() == name.text() })
			if at < 0 {
				entry.leave("its credential is not in credential_list")
				continue
			}
			params = append(params, credentials[at].get("credential_values"))
		}
		d.deployment(entry, params)
	}
	d.seatGroups()
	routing := files.all("router_settings", "litellm_settings")
	for _, aliases := range routing.all("model_group_alias", "model_alias_map") {
		d.groupAliases(aliases)
	}
	d.liteLLMFallbacks(routing)
	d.getenv = getenv
	d.agentKey("admin", files.all("general_settings").get("master_key"), true)
	return nil
}

// includes returns the file and those that it includes. As in LiteLLM, those cannot include more.
func (d *draft) includes(root *setting) (sections, error) {
	files := sections{root}
	for _, include := range root.get("include").items() {
		path := d.path(include.text())
		text, err := config.ReadText(path)
		if err != nil {
			return nil, err
		}
		file, err := d.parse(path, text, include.text()+": ")
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (d *draft) deployment(entry *setting, params sections) {
	info := entry.get("model_info")
	if mode := strings.ToLower(info.get("mode").text()); !slices.Contains([]string{"", "chat", "completion", "responses", "embedding"}, mode) {
		entry.leave("proxyd serves only text and embeddings")
		return
	}
	prefix, id := splitModel(d.expanded(params.get("model")), params.get("custom_llm_provider").text())
	s, why := d.liteLLMSeat(prefix, id, params)
	if why == "" {
		why = s.nameAs(entry.get("model_name"))
	}
	if why != "" {
		entry.leave("%s", why)
		return
	}
	d.seatKey(&s, params.get("api_key"), entry.get("model_name").peek())
	if len(s.KeyEnv) > 0 {
		s.Auth = ""
	}
	d.liteLLMOptions(&s, params, info)
	if p := provider(s.Provider); p.Truncates && s.ContextWindow == 0 {
		params.get("model").note("is provider: local; to skip it for a prompt that %s would cut, make it provider: %[1]s and give its context_window", p.Name)
		s.Provider, s.Base = anyServer, cmp.Or(s.Base, p.APIBase)
	}
	m := member{seat: s, order: math.Inf(1)}
	if order, ok := params.get("order").number(-1e9, 1e9); ok {
		m.order = order
	}
	if id := info.get("id").text(); id != "" {
		m.ids = []string{id}
	}
	d.add(entry, m)
}

// splitModel takes PROVIDER/ID apart. Without a provider, LiteLLM goes by the id.
func splitModel(model, named string) (prefix, id string) {
	if named != "" {
		return named, strings.TrimPrefix(model, named+"/")
	}
	prefix, id, ok := strings.Cut(model, "/")
	switch {
	case ok:
		return prefix, id
	case strings.HasPrefix(model, "claude"):
		return "anthropic", model
	case strings.HasPrefix(model, "gemini"):
		return "gemini", model
	case matches("*anthropic.claude*", model):
		return "bedrock", model
	}
	return "openai", model
}

// liteLLMSeat works out where a deployment is, or says why it cannot be carried.
func (d *draft) liteLLMSeat(prefix, id string, params sections) (s seat, why string) {
	name := cmp.Or(map[string]string{
		"together_ai": "together", "fireworks_ai": "fireworks", "vertex_ai": "vertex", "vertex_ai_beta": "vertex", "ollama_chat": "ollama",
		"hosted_vllm": "vllm", "lm_studio": "lmstudio", "nvidia_nim": "nvidia", "dashscope": "alibaba", "vercel_ai_gateway": "vercel", "azure_ai": "azure",
		"bedrock_mantle": "bedrock", "xiaomi_mimo": "xiaomi", "llamafile": anyServer, "litellm_proxy": anyServer, "openai_like": anyServer, "custom_openai": anyServer,
	}[prefix], prefix)
	base := d.address(params.get("api_base", "base_url"))
	id, wantsResponses := strings.CutPrefix(id, "responses/")
	s = seat{Provider: name, Base: base}
	switch {
	case id == "":
		return s, "it names no model"
	case provider(name) == nil && looksSecret(prefix):
		return s, "proxyd has no such provider"
	case provider(name) == nil:
		return s, fmt.Sprintf("proxyd has no provider %q: if it has a Chat API, add a seat with provider: local and its api_base", prefix)
	case base != "" && wantsResponses && name == "openai":
		s = seatAt(endpoint(base, "responses"), config.Responses, anyServer)
	case base != "" && (name == "openai" || name == anyServer):
		s = seatAt(endpoint(base, "chat/completions"), config.Chat, anyServer)
	case base != "" && name == "anthropic":
		s = seatAt(base, config.Messages, name)
	case name == "azure":
		s.Base = cmp.Or(base, "https://azure-api-base.invalid")
		if base == "" {
			params.get("model").note("has no api_base: replace %s with the address", s.Base)
		}
		if prefix == "azure" && !wantsResponses && !isGlob(id) && !strings.Contains(s.Base, "/openai/") {
			if version := d.expanded(params.get("api_version")); version != "" && version[0] == '2' { // a date, and not v1 or preview
				s.Base = strings.TrimRight(s.Base, "/") + "/openai/deployments/" + url.PathEscape(id) + "?api-version=" + url.QueryEscape(version)
			}
		}
	case name == "bedrock":
		id = strings.TrimPrefix(strings.TrimPrefix(id, "converse/"), "invoke/")
		region := cmp.Or(d.expanded(params.get("aws_region_name")), d.getenv("AWS_REGION_NAME"), d.getenv("AWS_REGION"), "us-east-1")
		s.Base, s.Auth = cmp.Or(base, "https://bedrock-mantle."+region+".api.aws"), config.AuthAWS
		params.get("model").note("proxyd calls Bedrock's mantle endpoint, whose model ids may differ: check api_model and the region")
	case name == "vertex":
		s.Base, s.Auth = cmp.Or(base, d.vertexBase(params)), config.AuthGoogle
	}
	s.Model = id
	return s, ""
}

func (d *draft) vertexBase(params sections) string {
	project := cmp.Or(d.expanded(params.get("vertex_project", "vertex_ai_project")), d.getenv("VERTEXAI_PROJECT"))
	location := cmp.Or(d.expanded(params.get("vertex_location", "vertex_ai_location")), d.getenv("VERTEXAI_LOCATION"), "us-central1")
	if project == "" {
		project = "PROJECT"
		params.get("model").note("names no project: replace PROJECT in its api_base")
	}
	host := strings.TrimPrefix(location+"-aiplatform.googleapis.com", "global-")
	return "https://" + host + "/v1/projects/" + project + "/locations/" + location
}

// nameAs names the seat, or says why it cannot. LiteLLM can take a prefix off the name that a caller
// sends, while a seat with * is asked for that very name.
func (s *seat) nameAs(name *setting) (why string) {
	if s.Name = name.text(); !isGlob(s.Model) {
		return ""
	}
	ids := s.Model
	if s.Model = ""; ids == s.Name {
		return ""
	}
	if ids == "*" {
		ids = provider(s.Provider).Models
	}
	if ids == "" {
		return "proxyd sends a model's name as it is, with no prefix taken off: add a seat for each model"
	}
	s.Name = ids
	name.note("is now %s: callers send the provider's own id, with no prefix", ids)
	return ""
}

func (d *draft) liteLLMOptions(s *seat, params sections, info *setting) {
	both := append(slices.Clone(params), info)
	s.ContextWindow = both.get("num_ctx", "max_input_tokens").count()
	s.MaxTokens = cmp.Or(params.get("max_tokens"), info.get("max_output_tokens")).count()
	s.MaxConcurrency = params.get("max_parallel_requests").count()
	s.TTFBTimeout, _ = params.get("timeout").number(0.001, 1e6)
	s.ReadTimeout, _ = params.get("stream_timeout").number(0.001, 1e6)
	if vision := both.get("supports_vision"); vision.is(true) || vision.is(false) {
		s.Vision = new(vision.is(true))
	}
	if effort := params.get("reasoning_effort"); effort.peek() != "" {
		d.try(s, effort, func(s *seat) { s.Effort = effort.text() })
		effort.note("now holds whatever the request asks for")
	}
	for _, headers := range params.all("extra_headers", "headers") {
		d.headers(s, headers)
	}
	for _, field := range params.get("extra_body").members() {
		d.extraBody(s, field)
	}
	for ours, theirs := range map[string]string{
		"input": "input_cost_per_token", "output": "output_cost_per_token",
		"cache_read": "cache_read_input_token_cost", "cache_write": "cache_creation_input_token_cost",
	} {
		if perToken, ok := both.get(theirs).number(0, 1e3); ok {
			set(&s.Price, ours, math.Round(perToken*1e12)/1e6)
		}
	}
}

func (d *draft) groupAliases(aliases *setting) {
	for _, alias := range aliases.members() {
		switch steps := d.steps(cmp.Or(alias.get("model"), alias).text()); {
		case steps == nil || isGlob(steps[0]):
			alias.leave(notCarried)
		case d.taken[alias.key]:
			alias.leave("a seat or pool has that name")
		default:
			set(&d.out.Aliases, alias.key, steps[0])
		}
	}
}

func (d *draft) liteLLMFallbacks(routing sections) {
	defaults, hasOwn := routing.all("default_fallbacks"), map[string]bool{}
	add := func(kind string) {
		for _, lists := range routing.all(kind) {
			if kind != "fallbacks" && !lists.isEmpty() {
				lists.note("joins the one ladder that proxyd has for a name, and serves its other failures too; a refusal of content goes back to the caller")
			}
			for _, entry := range lists.items() {
				for _, targets := range entry.members() {
					switch steps := d.steps(targets.key); {
					case targets.key == "*" && kind == "fallbacks":
						defaults = append(defaults, targets)
					case steps == nil:
						targets.leave(notCarried)
					default:
						hasOwn[steps[0]] = true
						d.fallBack(steps[0], targets, (*setting).text)
					}
				}
			}
		}
	}
	add("fallbacks")
	for _, g := range d.groups {
		for _, targets := range defaults {
			if !hasOwn[g.name] {
				d.fallBack(g.name, targets, (*setting).text)
			}
		}
	}
	add("context_window_fallbacks")
	add("content_policy_fallbacks")
}
