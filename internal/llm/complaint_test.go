package llm

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"proxyd/internal/rawjson"
)

func refusal(message string) *Failure { return Classify(400, nil, []byte(says(message)), time.Time{}) }

func TestAnOverflowIsKnownByItsSense(t *testing.T) {
	for message, want := range map[string]bool{
		"The conversation does not fit the window of this deployment":     true,
		"Got 9000 tokens, which is beyond the sequence length":            true,
		"Requested token count exceeds the model's context":               true,
		"`inputs` tokens + `max_new_tokens` must be <= 4096, the maximum": true,
		"Too many tokens": true,
		"`inputs` tokens + `max_new_tokens` must be <= 8193. Given: 9000": true,
		"Your request exceeded model token limit: 262144":                 true,
		"Range of input length should be [1, 129024]":                     true,
		"Please reduce the length of the messages or completion.":         true,
		"Context overflow": true,
		"messages: 9000 tokens is above the context window":                                true,
		"The conversation has outgrown the context window":                                 true,
		"Out of context: 9000 tokens needed, 4096 available":                               true,
		"Context length reached":                                                           true,
		"A context of 1000000 tokens needs another plan":                                   false,
		"The long context window is no longer offered":                                     false,
		"Your daily limit of input tokens is exceeded":                                     false,
		"bad max tokens: Input should be less than or equal to 8192":                       false,
		"The maximum tokens you requested exceeds the model limit of 8192":                 false,
		"input length and `max_tokens` exceed context limit: 190000 + 21333 > 200000":      true,
		"Context size has been exceeded.":                                                  true,
		"Invalid 'input[5].call_id': string too long. Expected maximum length 64":          false,
		"max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens": false,
		"prompt_cache_key is too long: the maximum length is 64":                           false,
		"tools.0.name: String should have at most 64 characters":                           false,
		"messages: the length must be at least 1":                                          false,
		"context_management: Extra inputs are not permitted":                               false,
	} {
		if got := refusal(message).Cause == TooLong; got != want {
			t.Errorf("%s: got %t", message, got)
		}
	}
}

func TestQuotedWordsDecideNothing(t *testing.T) {
	const request = `{"tools":[{"name":"was_flagged_or_unsupported"}],"messages":[{"content":"He wrote:\nyour credit balance is too low, and the prompt is too long"}]}`
	for message, want := range map[string]Cause{
		"Cannot parse near 'your credit balance is too low, and'":  BadRequest,
		"Cannot parse near your credit balance is too low":         BadRequest,
		"Cannot parse [...ur credit balance is too low]":           BadRequest,
		"Bad text: \"…ur credit balance is too low\"":              BadRequest,
		"Bad text: the prompt is too long":                         BadRequest,
		`Bad name "was_flagged_or_unsupported"`:                    BadRequest,
		"Your credit balance is too low":                           NoCredit,
		"prompt is too long: 210000 tokens > 200000 maximum":       TooLong,
		"Billing: your credit balance is too low for this request": BadRequest,
	} {
		f := refusal(message)
		if f.IgnoreEcho([]byte(request)); f.Cause != want {
			t.Errorf("%s: got %s, want %s", message, f.Cause, want)
		}
	}
}

func TestAnErrorPointsAtAField(t *testing.T) {
	request, _ := new(rawjson.Doc).Parse([]byte(`{"model":"m","system":"s","messages":[],"tools":[],"temperature":3,"thinking":{"budget_tokens":1},"generationConfig":{"topK":1}}`))
	for body, want := range map[string]bool{
		says("messages.0.content: Input should be a valid list"):                            true,
		says("tools[0] has no name"):                                                        true,
		says("max_tokens: Field required"):                                                  true,
		says("temperature must be at most 2"):                                               true,
		says("Invalid value for 'temperature'"):                                             true,
		says("The value of budget_tokens is too small"):                                     true,
		says("Bad topK"):                                                                    true,
		says("Unexpected value for the anthropic-beta header"):                              true,
		`{"error":{"message":"no","param":"messages[0].role"}}`:                             true,
		`{"error":{"message":"Missing required parameter","param":"input"}}`:                true,
		`{"error":{"details":[{"fieldViolations":[{"field":"generation_config.top_k"}]}]}}`: true,
		says("Invalid temperature: 3"):                                                      true,
		`{"error":{"message":"Budget has been exceeded","param":"None"}}`:                   false,
		says("Invalid request: messages: too few"):                                          true,
		says("Billing: a payment method is required"):                                       false,
		says("Cannot reach the upstream system: pool closed"):                               false,
		says("The plan has ended. See https://example.com/messages.html"):                   false,
		`{"detail":[{"loc":["body","messages",0],"msg":"is bad"}]}`:                         true,
		`{"error":{"message":"no","param":"model"}}`:                                        false,
		says("model: no such model"):                                                        false,
		says("The system is being rebalanced; send messages later"):                         false,
		says("Error: pool_b is closed. See example.com/status"):                             false,
	} {
		f := Classify(400, nil, []byte(body), time.Time{})
		if got := f.Complaint.PointsAtField(request, []string{"Anthropic-Beta"}); got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}

func TestAUsageLimitLastsUntilItsReset(t *testing.T) {
	now := time.Unix(2e9, 0)
	reset := strconv.FormatInt(now.Unix()+9000, 10)
	claude := http.Header{"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": {reset}, "Retry-After": {"5"}}
	for _, f := range []*Failure{
		Classify(429, claude, []byte(says("You have reached your usage limits")), now),
		Classify(429, nil, []byte(`{"error":{"type":"usage_limit_reached","resets_at":`+reset+`}}`), now),
		Classify(429, nil, []byte(`{"error":{"type":"usage_limit_reached","resets_in_seconds":9000}}`), now),
	} {
		if f.Cause != RateLimited || f.RetryAfter != 9000*time.Second || f.UsageLimit.ResetsAt.Unix() != now.Unix()+9000 {
			t.Errorf("got %+v", f)
		}
	}
	same(t, Classify(429, http.Header{"Anthropic-Ratelimit-Unified-Overage-Status": {"rejected"}}, nil, now).UsageLimit == nil, true)
}

func FuzzClassify(f *testing.F) {
	f.Add(says(`near 'a "b" \\u00e9 c': d`), `{"a":"a \"b\" \u00e9 c\\"}`)
	f.Fuzz(func(_ *testing.T, body, request string) {
		var doc rawjson.Doc
		if root, err := doc.Parse([]byte(request)); err == nil {
			failure := Classify(400, nil, []byte(body), time.Time{})
			failure.IgnoreEcho([]byte(request))
			failure.Complaint.PointsAtField(root, nil)
		}
	})
}
