package config

import (
	"cmp"
	"maps"
	"slices"

	"proxyd/internal/llm"
)

// defaultOutputLimit is what a seat is asked for when it needs a limit and the request has none.
const defaultOutputLimit = 32_000

// dialectDefaults suit a server of which only the dialect is known.
func dialectDefaults(dialect string) (q llm.Quirks, keyHeader string) {
	switch dialect {
	case Messages:
		return llm.Quirks{
			DefaultMaxTokens: defaultOutputLimit, CacheMarkers: true, CountsTokens: true,
			Thinking: []string{llm.ThinkingAdaptive, llm.ThinkingEnabled, llm.ThinkingDisabled},
			Efforts:  efforts("low", "max"),
			Media:    []llm.MediaKind{llm.Image, llm.ImageURL, llm.Document, llm.DocumentURL},
		}, "X-Api-Key"
	case Gemini:
		return llm.Quirks{
			SchemaField: "parametersJsonSchema", CountsTokens: true,
			Thinking: []string{llm.ThinkingLevel, llm.ThinkingBudget},
			Efforts:  efforts("low", "high"),
			Media:    llm.MediaKinds(),
		}, "X-Goog-Api-Key"
	case Responses:
		return llm.Quirks{
			SystemAnywhere: true,
			Thinking:       []string{llm.ThinkingEffort},
			Efforts:        efforts("low", "high"),
			Media:          []llm.MediaKind{llm.Image, llm.ImageURL, llm.Document, llm.DocumentURL},
		}, bearerHeader
	}
	return llm.Quirks{
		MaxTokensField: "max_tokens",
		Thinking:       []string{llm.ThinkingEffort},
		Efforts:        efforts("low", "high"),
		Media:          []llm.MediaKind{llm.Image, llm.ImageURL},
	}, bearerHeader
}

// efforts lists the levels from least to most.
func efforts(least, most string) []string {
	all := llm.Efforts()
	return all[slices.Index(all, least) : slices.Index(all, most)+1]
}

// layer is what a provider, a model or a server changes. Fields left zero change nothing, an empty
// list replaces a full one, and Refuses adds up.
type layer struct {
	in         []string // the dialects in which it holds; nil for all
	set        llm.Quirks
	keyHeader  string
	noCounting bool
}

func in(dialects ...string) []string { return dialects }

func (l *layer) over(q *llm.Quirks, keyHeader *string, dialect string) {
	if l.in != nil && !slices.Contains(l.in, dialect) {
		return
	}
	set := &l.set
	*keyHeader = cmp.Or(l.keyHeader, *keyHeader)
	q.MaxTokensField = cmp.Or(set.MaxTokensField, q.MaxTokensField)
	q.DefaultMaxTokens = cmp.Or(set.DefaultMaxTokens, q.DefaultMaxTokens)
	q.ReasoningReplay = cmp.Or(set.ReasoningReplay, q.ReasoningReplay)
	q.SchemaField = cmp.Or(set.SchemaField, q.SchemaField)
	q.BodyVersion = cmp.Or(set.BodyVersion, q.BodyVersion)
	q.Refuses = append(q.Refuses, set.Refuses...)
	if set.Thinking != nil {
		q.Thinking = set.Thinking
	}
	if set.Efforts != nil {
		q.Efforts = set.Efforts
	}
	if set.Media != nil {
		q.Media = set.Media
	}
	q.SystemAnywhere = q.SystemAnywhere || set.SystemAnywhere
	q.FunctionToolsOnly = q.FunctionToolsOnly || set.FunctionToolsOnly
	q.OutputExcludesReasoning = q.OutputExcludesReasoning || set.OutputExcludesReasoning
	q.Stateless = q.Stateless || set.Stateless
	q.UnsignedThinking = q.UnsignedThinking || set.UnsignedThinking
	q.CountsTokens = q.CountsTokens && !l.noCounting
}

// none clears a quirk that is a name.
const none = "none"

// over applies a seat's own quirks, each of which replaces what the tables say.
func (f *quirksFile) over(q *llm.Quirks) {
	name := func(o opt[string], current string) string {
		if o.value == none {
			return ""
		}
		return o.or(current)
	}
	q.MaxTokensField = f.MaxTokensField.or(q.MaxTokensField)
	q.DefaultMaxTokens = int64(f.DefaultMaxTokens.or(count(q.DefaultMaxTokens)))
	q.Refuses = listOr(f.Refuses, q.Refuses)
	q.Thinking = listOr(f.Thinking, q.Thinking)
	q.Efforts = listOr(f.Efforts, q.Efforts)
	q.Media = listOr(f.Media, q.Media)
	q.ReasoningReplay = name(f.ReasoningReplay, q.ReasoningReplay)
	q.SchemaField = f.SchemaField.or(q.SchemaField)
	q.BodyVersion = name(f.BodyVersion, q.BodyVersion)
	q.SystemAnywhere = f.SystemAnywhere.or(q.SystemAnywhere)
	q.FunctionToolsOnly = f.FunctionToolsOnly.or(q.FunctionToolsOnly)
	q.OutputExcludesReasoning = f.OutputExcludesReasoning.or(q.OutputExcludesReasoning)
	q.Stateless = f.Stateless.or(q.Stateless)
	q.CacheMarkers = f.CacheMarkers.or(q.CacheMarkers)
	q.UnsignedThinking = f.UnsignedThinking.or(q.UnsignedThinking)
	q.CountsTokens = f.CountsTokens.or(q.CountsTokens)
}

func listOr[T ~string](o opt[list[string]], current []T) []T {
	if o.valid {
		return texts[T](o.value)
	}
	return current
}

// quirkChoices lists the values of each quirk that takes only some.
func quirkChoices() map[string][]string {
	var refuses, media []string
	for p := range llm.NumParams {
		refuses = append(refuses, p.String())
	}
	for _, kind := range llm.MediaKinds() {
		media = append(media, string(kind))
	}
	return map[string][]string{
		"server":           slices.Sorted(maps.Keys(servers())),
		"max_tokens_field": {"max_tokens", "max_completion_tokens"},
		"reasoning_replay": {"reasoning_content", "reasoning", none},
		"schema_field":     {"parametersJsonSchema", "parameters"},
		"efforts":          llm.Efforts(),
		"media":            media,
		"refuses": append(refuses, llm.RefusesStop, llm.RefusesSerialCalls, llm.RefusesUsageRequest, llm.RefusesChoiceCount, llm.RefusesBothSamplers,
			llm.RefusesPrefill, llm.RefusesForcedTool, llm.RefusesNamedTool, llm.RefusesToolEffort, llm.RefusesBillingLine),
		"thinking": {llm.ThinkingAdaptive, llm.ThinkingEnabled, llm.ThinkingDisabled, llm.ThinkingBetweenTools, llm.ThinkingEffort,
			llm.ThinkingObject, llm.ThinkingToggle, llm.ThinkingLevel, llm.ThinkingBudget},
	}
}

// checkQuirks validates a seat's own quirks, settles their spelling, and returns the layers of its server.
func (l *loader) checkQuirks(f *quirksFile) []layer {
	choices := quirkChoices()
	for key, o := range map[string]*opt[string]{
		"server": &f.Server, "max_tokens_field": &f.MaxTokensField, "reasoning_replay": &f.ReasoningReplay, "schema_field": &f.SchemaField,
	} {
		o.value = l.oneOf(*o, key, choices[key]...)
	}
	for key, items := range map[string]list[string]{
		"refuses": f.Refuses.value, "thinking": f.Thinking.value, "efforts": f.Efforts.value, "media": f.Media.value,
	} {
		for i := range items {
			items[i].value = l.oneOf(items[i], "entry of "+key, choices[key]...)
		}
	}
	if f.KeyHeader.valid && !isHeaderName(f.KeyHeader.value) {
		l.fail(f.KeyHeader.line, "key_header takes the name of a header, such as authorization")
	}
	return servers()[f.Server.value]
}
