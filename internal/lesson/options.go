package lesson

import (
	"slices"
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
		return len(flag) > longest || slices.ContainsFunc(s.Fit.Quirks.RefusedBetas, func(start string) bool { return strings.HasPrefix(flag, start) })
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

func refusesLine(s *Sent, name string) string {
	return quirksLine("refuses", append(slices.Clip(s.Fit.Quirks.Refuses), name))
}

// option is an optional field: its name in the quirks, the words by which seats know it, and its value in a request or "".
type option struct {
	name  string
	words []string
	value func(*llm.Request) string
}

func options() []option {
	given := func(is bool) string { return map[bool]string{true: "given"}[is] }
	list := []option{
		{llm.RefusesStop, []string{"stop", "stop_sequences", "stopsequences"}, func(r *llm.Request) string { return given(len(r.Stop) > 0) }},
		{llm.RefusesSerialCalls, []string{"parallel_tool_calls", "disable_parallel_tool_use"}, func(r *llm.Request) string { return given(len(r.Tools) > 0) }},
		{llm.RefusesUsageRequest, []string{"stream_options", "include_usage"}, func(r *llm.Request) string { return given(r.Stream) }},
	}
	for param := range llm.NumParams {
		name := param.String()
		list = append(list, option{name, []string{name, strings.ReplaceAll(name, "_", "")}, func(r *llm.Request) string {
			return string(r.Params[param][:min(len(r.Params[param]), 32)])
		}})
	}
	return list
}

// sampling leaves out an optional field. If the error is about its value, the lesson is for that value alone.
func sampling(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	hasBoth := func(s *Sent) bool {
		return s.Request.Params[llm.Temperature] != nil && s.Request.Params[llm.TopP] != nil
	}
	if c.Names("temperature") && c.Names("top_p") && c.Names("both", "one", "either") && hasBoth(s) && !s.leavesOut(llm.RefusesBothSamplers) {
		return &Lesson{What: "top_p", Config: refusesLine(s, llm.RefusesBothSamplers), apply: func(s *Sent) bool { return hasBoth(s) && s.refuse(llm.RefusesBothSamplers) }}, true
	}
	for _, o := range options() {
		refused := o.value(s.Request)
		if refused == "" || !c.Names(o.words...) || s.leavesOut(o.name) {
			continue
		}
		anyValue := !c.Names("value", "range", "between", "must", "should", "maximum")
		return &Lesson{What: o.name, Config: refusesLine(s, o.name), apply: func(s *Sent) bool {
			value := o.value(s.Request)
			return (value == refused || anyValue && value != "") && s.refuse(o.name)
		}}, o.name != llm.RefusesUsageRequest || s.Request.WantsUsage
	}
	return nil, false
}
