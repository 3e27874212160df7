package lesson

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"proxyd/internal/llm"
)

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
