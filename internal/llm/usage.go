package llm

import (
	"fmt"
	"math"

	"proxyd/internal/rawjson"
)

// Micros is money, in millionths of a US dollar.
type Micros int64

// USD is the amount in dollars, for display only.
func (m Micros) USD() float64 { return float64(m) / 1e6 }

// String prints dollars and cents, and more digits only for amounts that need them.
func (m Micros) String() string {
	if m%10_000 == 0 || m >= 1_000_000 {
		return fmt.Sprintf("$%.2f", m.USD())
	}
	if m >= 1_000 {
		return fmt.Sprintf("$%.4f", m.USD())
	}
	return fmt.Sprintf("$%.6f", m.USD())
}

// Usage counts the tokens of one attempt. Its four buckets are disjoint, so each is priced once.
type Usage struct {
	Input      int64 `json:"input"` // fresh: neither read from nor written to a cache
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`

	// Reasoning is the part of Output spent on reasoning.
	Reasoning int64 `json:"reasoning,omitempty"`
	// Estimated is set when proxyd counted some of the tokens because the seat did not.
	Estimated bool `json:"estimated,omitempty"`

	// Billed is what the provider says the attempt cost, if HasBill.
	Billed  Micros `json:"-"`
	HasBill bool   `json:"-"`
}

// ReadBill takes from a usage object what the provider charged, if it says: xAI's ticks or OpenRouter's dollars. It rounds up.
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
	if micros >= 0 && micros <= most {
		u.Billed, u.HasBill = Micros(math.Ceil(micros-floatError)), true
	}
}

// Prompt is all the input, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total is every token in and out.
func (u Usage) Total() int64 { return u.Prompt() + u.Output }

// Plus adds up the tokens of two attempts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Output: u.Output + v.Output, Reasoning: u.Reasoning + v.Reasoning, Estimated: u.Estimated || v.Estimated,
	}
}

// NoCap is the value of a spending cap that is not set. Zero is a real cap.
const NoCap Micros = -1
