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

// roomForOutput is for an overflow in which the prompt fits, but not together with the output limit.
func roomForOutput(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	sent := s.limit()
	window, prompt := sizesIn(c.Text, sent, s.Prompt)
	room, config := window-cmp.Or(prompt, s.Prompt+s.Prompt/4), fmt.Sprint("context_window: ", window)
	if window == 0 && sent > s.Prompt { // it gives no sizes, and most of what was asked for is output
		room, config = min(sent/4, modestOutput), ""
	}
	if room < leastOutput || room >= sent {
		return nil, false
	}
	taught := s.Prompt
	return &Lesson{What: limitName, Config: config, conversation: true, apply: func(s *Sent) bool {
		grown := max(s.Prompt-taught, 0) * 3 / 2 // the estimate has proved low
		return s.lowerLimit(max(room-room/32-grown, leastOutput))
	}}, sent == s.Request.MaxTokens
}

var statedWindow = regexp.MustCompile(`context (?:length|window|size) (?:is |of |only |\()+(\d[\d,]*)`)

// sizesIn tells the window and the prompt among an overflow's numbers, beside the output limit and their sum. Either may be 0.
func sizesIn(text string, limit, estimate int64) (window, prompt int64) {
	counts := countsIn(text, 2)
	stated := countsIn(statedWindow.FindString(text), 256)
	if len(stated) == 0 {
		return guessSizes(counts, limit, estimate)
	}
	window = stated[0]
	rest := slices.DeleteFunc(counts, func(n int64) bool { return n == window || n == limit })
	if len(rest) == 0 {
		return window, 0
	}
	// The largest is the prompt, or its sum with the limit.
	if prompt = slices.Max(rest); prompt > limit && prompt > window && (prompt-limit/2 > estimate || slices.Contains(rest, prompt-limit)) {
		prompt -= limit
	}
	if prompt+limit <= window+1 { // vLLM stops counting once the prompt is too long
		prompt = 0
	}
	return window, prompt
}

// guessSizes is sizesIn for an error that does not say which number is the window.
func guessSizes(counts []int64, limit, estimate int64) (window, prompt int64) {
	for _, n := range counts {
		if slices.Contains(counts, n+limit) {
			prompt = n
		}
	}
	namesLimit := slices.Contains(counts, limit)
	rest := slices.DeleteFunc(counts, func(n int64) bool { return n < 256 || n == limit || prompt > 0 && (n == prompt || n == prompt+limit) })
	last := len(rest) - 1
	switch {
	case last < 0 && namesLimit:
		return limit, prompt // the limit is the whole window
	case last < 0:
		return 0, 0
	case prompt > 0 || last == 0:
		return rest[last], prompt
	case namesLimit:
		return rest[last], rest[last-1]
	case rest[last] > limit && rest[last]-limit/2 > estimate && rest[last] < limit+2*estimate+leastOutput: // only their sum is given
		return rest[last-1], rest[last] - limit
	}
	return rest[last-1], rest[last]
}
