package lesson

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/llm"
)

const (
	limitName = "max_tokens"
	// leastOutput is the least that a limit is lowered to for a window's sake, and modestOutput what nearly every model takes.
	leastOutput, modestOutput = 1024, 8192
)

// limit is the output limit that the seat is sent, or 0.
func (s *Sent) limit() int64 { return cmp.Or(s.Fit.MaxTokens, s.Request.MaxTokens) }

func (s *Sent) lowerLimit(to int64) bool {
	if s.limit() <= to {
		return false
	}
	s.Fit.MaxTokens = to
	return true
}

var (
	number = regexp.MustCompile(`\b\d{1,3}(?:,\d{3})+\b|\b\d+\b`)
	// noCount matches numbers of other kinds: in a model's name or an id, a refusal's status, and a count of characters.
	noCount = regexp.MustCompile(`[a-z][\w.]*(?:-[\w.]+)+|(?:^|[^,\d])(?:400|413|422)(?:$|[^,\d]|, )|\d+ characters`)
)

// countsIn lists the numbers in an error that could be counts of tokens, in rising order.
func countsIn(text string, least int64) (counts []int64) {
	for _, digits := range number.FindAllString(noCount.ReplaceAllString(text, " "), 32) {
		if n, err := strconv.ParseInt(strings.ReplaceAll(digits, ",", ""), 10, 32); err == nil && n >= least {
			counts = append(counts, n)
		}
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// limitField is for a Chat server that wants the other name for the output limit.
func limitField(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	other := map[string]string{"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}[s.Fit.Quirks.MaxTokensField]
	isUnknown := slices.ContainsFunc([]string{"instead", "unsupported", "unrecognized", "unknown", "not permitted"}, func(word string) bool { return strings.Contains(c.Text, word) })
	if other == "" || !isUnknown || !c.Names(s.Fit.Quirks.MaxTokensField) || len(countsIn(c.Text, 256)) > 0 {
		return nil, false
	}
	return &Lesson{What: "max_tokens(sent as " + other + ")", Config: "quirks: {max_tokens_field: " + other + "}", apply: func(s *Sent) bool {
		return s.limit() > 0 && s.changeQuirks(func(q *llm.Quirks) { q.MaxTokensField = other })
	}}, s.Request.MaxTokens > 0
}

var outputTokens = regexp.MustCompile(`(?:output|completion|max|maximum) tokens?\b`)

// outputLimit lowers the limit to the ceiling that the error gives, or else to one that is modest.
func outputLimit(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	named := c.Names("max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "max_new_tokens", "num_predict", "maxtokens", "max_gen_len") ||
		outputTokens.MatchString(c.Text)
	if !named || c.Names("small", "minimum", "budget_tokens") {
		return nil, false
	}
	sent := s.limit()
	ceiling := int64(modestOutput)
	if lower := slices.DeleteFunc(countsIn(c.Text, 256), func(n int64) bool { return n >= sent }); len(lower) > 0 {
		if ceiling = slices.Max(lower); c.Names("exclusive") {
			ceiling--
		}
	} else if sent <= ceiling {
		ceiling /= 2
	}
	if ceiling >= sent {
		return nil, false
	}
	return &Lesson{What: limitName, Config: fmt.Sprint("max_tokens: ", ceiling), apply: func(s *Sent) bool { return s.lowerLimit(ceiling) }}, sent == s.Request.MaxTokens
}
