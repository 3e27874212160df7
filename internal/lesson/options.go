package lesson

import (
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/llm"
)

func quirksLine(key string, values []string) string {
	return "quirks: {" + key + ": [" + strings.Join(values, ", ") + "]}"
}

// betaFlags leaves out the flags that the error names or, if it names none, all that a login does not need.
func betaFlags(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	const most, longest = 32, 80
	sent := slices.DeleteFunc(slices.Clone(s.Betas[:min(len(s.Betas), most)]), func(flag string) bool {
		return len(flag) > longest || s.Fit.Quirks.RefusedBeta(flag)
	})
	flags := slices.DeleteFunc(slices.Clone(sent), func(flag string) bool { return !strings.Contains(c.Text, strings.ToLower(flag)) })
	if len(flags) == 0 && c.Names("beta", "betas", "anthropic_beta") {
		flags = slices.DeleteFunc(sent, func(flag string) bool { return strings.HasPrefix(flag, "oauth-") })
	}
	if len(flags) == 0 {
		return nil, false
	}
	return &Lesson{What: "beta(" + strings.Join(flags, " ") + ")", Config: quirksLine("refused_betas", slices.Concat(s.Fit.Quirks.RefusedBetas, flags)), apply: func(s *Sent) bool {
		if slices.ContainsFunc(s.Betas, func(flag string) bool { return slices.Contains(flags, flag) }) {
			s.changeQuirks(func(q *llm.Quirks) { q.RefusedBetas = slices.Concat(q.RefusedBetas, flags) })
		}
		return false // each flag that is left out has a note of its own
	}}, true
}

func cacheMarkers(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	written := slices.Contains(s.Request.Extras, "cache_control")
	if !c.Names("cache_control", "caching", "cachepoint") || s.leavesOut(llm.RefusesCacheMarkers) {
		return nil, false
	}
	return &Lesson{What: "cache_control", Config: refusesLine(s, llm.RefusesCacheMarkers), conversation: true,
		apply: func(s *Sent) bool { return s.refuse(llm.RefusesCacheMarkers) }}, written
}

func refusesLine(s *Sent, names ...string) string {
	return quirksLine("refuses", slices.Concat(s.Fit.Quirks.Refuses, names))
}

// option is an optional field: its name in the quirks, the words by which seats know it, and its value in a request or "".
type option struct {
	name  string
	words []string
	value func(*llm.Request) string
}

func options() []option {
	list := []option{
		{llm.RefusesStop, []string{"stop", "stop_sequences", "stopsequences"}, func(r *llm.Request) string { return counted(len(r.Stop)) }},
		{llm.RefusesSerialCalls, []string{"parallel_tool_calls", "disable_parallel_tool_use"}, func(r *llm.Request) string { return given(len(r.Tools) > 0) }},
		{llm.RefusesUsageRequest, []string{"stream_options", "include_usage"}, func(r *llm.Request) string { return given(r.Stream) }},
	}
	for param := range llm.NumParams {
		name := param.String()
		words := []string{name, strings.ReplaceAll(name, "_", "")}
		if strings.HasSuffix(name, "_penalty") {
			words = append(words, "penalty", "penalties") // Google does not say which
		}
		list = append(list, option{name, words, func(r *llm.Request) string {
			return string(r.Params[param][:min(len(r.Params[param]), 32)])
		}})
	}
	return list
}

func given(is bool) string {
	if is {
		return "given"
	}
	return ""
}

func counted(items int) string {
	if items == 0 {
		return ""
	}
	return strconv.Itoa(items) + " items"
}

// optionalFields leaves out the fields that the error names. If it is about a value, the lesson is for that value alone.
func optionalFields(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	hasBoth := func(s *Sent) bool {
		return s.Request.Params[llm.Temperature] != nil && s.Request.Params[llm.TopP] != nil
	}
	if c.Names("temperature") && c.Names("top_p") && c.Names("both", "one", "either") && hasBoth(s) && !s.leavesOut(llm.RefusesBothSamplers) {
		return &Lesson{What: "top_p", Config: refusesLine(s, llm.RefusesBothSamplers), apply: func(s *Sent) bool { return hasBoth(s) && s.refuse(llm.RefusesBothSamplers) }}, true
	}
	named := slices.DeleteFunc(options(), func(o option) bool { return o.value(s.Request) == "" || !c.Names(o.words...) || s.leavesOut(o.name) })
	if len(named) == 0 {
		return nil, false
	}
	// Only a list of fields refuses all that it names. A sentence may name one to use instead.
	if !c.Names("arguments", "parameters", "fields", "inputs") || c.Names("instead") {
		named = named[:1]
	}
	var names, values []string
	anyValue := !c.Names("value", "range", "between", "must", "should", "maximum", "most", "too", "only", "invalid")
	for _, o := range named {
		names, values = append(names, o.name), append(values, o.value(s.Request))
	}
	written := s.Request.WantsUsage || !slices.Equal(names, []string{llm.RefusesUsageRequest})
	return &Lesson{What: strings.Join(names, "+"), Config: refusesLine(s, names...), apply: func(s *Sent) (applied bool) {
		for i, o := range named {
			if value := o.value(s.Request); value == values[i] || anyValue && value != "" {
				applied = s.refuse(o.name)
			}
		}
		return applied && len(named) == 1 // of several, each that is left out has a note of its own
	}}, written
}
