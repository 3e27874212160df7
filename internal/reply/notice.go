package reply

import (
	"bytes"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// notice is a line that a coding agent's CLI prints in place of an answer, and that a bridge passes off as one.
type notice struct {
	starts string
	rest   *regexp.Regexp // all that follows; its groups may be named status, body and reset
	status int
}

var (
	limitTail  = `(?:\.?| ?[·∙•|-] .*|\|(?P<reset>\d{10})|\. (?:Your limit|Upgrade|Try again|To get more|Visit|Resets|/).*)$`
	namedLimit = regexp.MustCompile(`^(?:[\w.-]+ ){0,3}limit` + limitTail)
	afterLimit = regexp.MustCompile(`^` + limitTail)
	hint       = regexp.MustCompile(`^(?:\.?| ?[·∙•] .*)$`)

	notices = [...]notice{
		{"You've hit your ", namedLimit, http.StatusTooManyRequests},
		{"You’ve hit your ", namedLimit, http.StatusTooManyRequests},
		{"You've reached your ", namedLimit, http.StatusTooManyRequests},
		{"You're out of extra usage", afterLimit, http.StatusTooManyRequests},
		{"Claude AI usage limit reached", afterLimit, http.StatusTooManyRequests},
		{"Claude usage limit reached", afterLimit, http.StatusTooManyRequests},
		{"Limit reached", afterLimit, http.StatusTooManyRequests},
		{"5-hour limit reached", afterLimit, http.StatusTooManyRequests},
		{"Session limit reached", afterLimit, http.StatusTooManyRequests},
		{"Weekly limit reached", afterLimit, http.StatusTooManyRequests},
		{"Opus weekly limit reached", afterLimit, http.StatusTooManyRequests},
		{"API Error: Rate limit reached", hint, http.StatusTooManyRequests},
		{"Credit balance is too low", hint, http.StatusPaymentRequired},
		{"Invalid API key ·", regexp.MustCompile(`^.*$`), http.StatusUnauthorized},
		{"Not logged in ·", regexp.MustCompile(`^.*$`), http.StatusUnauthorized},
		{"OAuth token revoked", hint, http.StatusUnauthorized},
		{"Failed to authenticate. API Error: ", apiError, 0},
		{"Prompt is too long", hint, http.StatusBadRequest},
		{"API Error: ", apiError, 0},
		{"API Error: ", regexp.MustCompile(`^(?:Connection error|Request timed out|Unable to connect to API|Repeated 529|Overloaded).*$`), http.StatusBadGateway},
		{"[API Error: ", regexp.MustCompile(`^.*(?i:quota|exhausted).*\]$`), http.StatusTooManyRequests},
		{"[API Error: ", regexp.MustCompile(`^.*\]$`), http.StatusBadGateway},
	}
	// After the status comes the vendor's body or a sentence, and not an explanation such as "means that".
	apiError = regexp.MustCompile(`^(?P<status>[45]\d\d)(?:| (?P<body>\{.*\}).*| [A-Z].*)$`)
)

const longestNotice = 1024

// noNotice fails a bridge whose whole answer is such a notice, as if it had sent the status.
type noNotice struct {
	in   *Input
	text []byte
	held Held
	done bool
}

func (s *noNotice) Push(e *llm.Event, out *Out) error {
	switch {
	case s.done:
		return out.Send(e)
	case e.Kind == llm.End:
		// A model that was asked to say these words reports tokens for them.
		line := bytes.TrimSpace(s.text)
		if failure := failureIn(line); failure != nil && (e.Ending.Usage.Output == 0 || !s.in.prompted(string(line))) {
			return failure
		}
	case e.Block == llm.Text:
		if s.text = e.Text.AppendDecoded(s.text); len(s.text) <= longestNotice && mayBeNotice(bytes.TrimSpace(s.text)) {
			s.held.Add(e, out)
			return nil
		}
	}
	s.done, s.text = true, nil
	return s.held.Release(e, out)
}

func mayBeNotice(text []byte) bool {
	for i := range notices {
		if n := min(len(text), len(notices[i].starts)); string(text[:n]) == notices[i].starts[:n] {
			return bytes.IndexByte(text, '\n') < 0
		}
	}
	return false
}

// failureIn returns the failure that a line gives notice of, or nil.
func failureIn(line []byte) *llm.Failure {
	for i := range notices {
		rest, starts := bytes.CutPrefix(line, []byte(notices[i].starts))
		if groups := notices[i].rest.FindSubmatch(rest); starts && groups != nil {
			return notices[i].failure(line, groups)
		}
	}
	return nil
}

func (n *notice) failure(line []byte, groups [][]byte) *llm.Failure {
	status, header, now := n.status, http.Header{}, time.Now()
	body := new(rawjson.Writer).Lit(`{"error":{"message":`).Escape(line).Lit(`}}`).Buf
	for i, name := range n.rest.SubexpNames() {
		number, _ := strconv.ParseInt(string(groups[i]), 10, 64) // the pattern has checked those that are used
		switch {
		case len(groups[i]) == 0:
		case name == "status":
			status = int(number)
		case name == "body":
			body = groups[i]
		case name == "reset" && number > now.Unix():
			header.Set("Retry-After", strconv.FormatInt(number-now.Unix(), 10))
		}
	}
	failure := llm.Classify(status, header, body, now)
	failure.Detail = "its answer was only its CLI's notice of that"
	return failure
}
