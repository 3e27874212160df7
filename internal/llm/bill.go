package llm

import (
	"math"
	"strings"

	"proxyd/internal/rawjson"
)

// This file reads what seats of several dialects say in the same way about their bill.

// ReadBill takes from a usage object what the provider charged, if it says: xAI's ticks or OpenRouter's dollars.
// It rounds up. The tokens are to be read first, since a usage that is all zero says nothing.
func (u *Usage) ReadBill(usage rawjson.Value) {
	const (
		ticksPerMicro = 10_000
		floatError    = 1e-6 // keeps an exact amount from rounding up
		most          = 1e12 // a million dollars: more is no bill
	)
	micros := -1.0
	if ticks := usage.Get("cost_in_usd_ticks"); ticks.Kind() == rawjson.Number && ticks.Float() >= 0 {
		micros = ticks.Float() / ticksPerMicro
	} else if cost := usage.Get("cost"); cost.Kind() == rawjson.Number && cost.Float() >= 0 {
		micros = cost.Float() * 1e6
		if usage.Get("is_byok").True() { // cost is then only OpenRouter's fee
			micros += max(usage.Get("cost_details").Get("upstream_inference_cost").Float(), 0) * 1e6
		}
	}
	if micros > 0 && micros <= most || micros == 0 && u.Total() > 0 && !u.HasBill {
		u.Billed, u.HasBill = Micros(math.Ceil(micros-floatError)), true
	}
}

// BillOf returns the charge that the body of an HTTP error reports, if it has one.
func BillOf(body []byte) (Micros, bool) {
	var doc rawjson.Doc
	root, _ := doc.Parse(body) // what is not JSON has no bill
	var u Usage
	u.ReadBill(root.Get("usage"))
	return u.Billed, u.HasBill
}

// ReadSearches takes the count of web searches from a usage object, where Anthropic or OpenRouter put it.
func (u *Usage) ReadSearches(usage rawjson.Value) {
	for _, field := range [...]string{"server_tool_use", "server_tool_use_details"} {
		u.Searches = max(u.Searches, usage.Get(field).Get("web_search_requests").Int())
	}
}

// ReadTotal counts as hidden reasoning the tokens that only the seat's total shows.
func (u *Usage) ReadTotal(total rawjson.Value) {
	if hidden := total.Int() - u.Total(); hidden > 0 && u.Prompt() > 0 {
		u.Output, u.Reasoning = u.Output+hidden, u.Reasoning+hidden
	}
}

// ReadTier takes the first of the names that is not of an ordinary tier. If the seat gave none, Tier stays.
func (u *Usage) ReadTier(names ...rawjson.Value) {
	const longest = 40
	for _, name := range names {
		if n := len(name.Str()); n == 0 || n > longest {
			continue
		}
		switch string(name.Word()) {
		case "default", "standard", "auto", "on_demand", "ON_DEMAND", "unspecified", "TRAFFIC_TYPE_UNSPECIFIED":
			u.Tier = ""
		default:
			u.Tier = strings.TrimPrefix(strings.ToLower(name.Text()), "on_demand_") // as Vertex writes them
			return
		}
	}
}

// Counted is for a Reader that has brought Usage up to date. Final says that the output's count is no running total.
// Servers that do not count send zeros, which must not pass for a free request.
func (s *Sequencer) Counted(final bool) {
	s.HasInput = s.Usage.Prompt() > 0
	s.HasOutput = (s.HasOutput || final) && (s.Usage.Output > 0 || s.HasInput && s.output == 0)
}

// ServedBy takes the name of the model that answers, unless Model is set.
func (s *Sequencer) ServedBy(model rawjson.Value) {
	if s.Model == "" && IsModelName(model) {
		s.Model = model.Text()
	}
}

// IsModelName reports whether a seat's value is a string short enough to keep as a model's name.
func IsModelName(v rawjson.Value) bool {
	const longest = 256
	return len(v.Str()) > 0 && len(v.Str()) <= longest
}
