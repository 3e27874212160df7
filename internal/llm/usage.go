package llm

import "strconv"

// Micros is money, in millionths of a US dollar.
type Micros int64

// USD is the amount in dollars, for display only.
func (m Micros) USD() float64 { return float64(m) / 1e6 }

// String prints dollars and cents, and more digits only for amounts that need them.
func (m Micros) String() string {
	decimals := 6
	if m%10_000 == 0 || m >= 1_000_000 {
		decimals = 2
	} else if m >= 1_000 {
		decimals = 4
	}
	return "$" + strconv.FormatFloat(m.USD(), 'f', decimals, 64)
}

// Usage counts the tokens of one attempt. Its four buckets are disjoint, so each is priced once.
type Usage struct {
	Input      int64 `json:"input"` // fresh: neither read from nor written to a cache
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`

	// Reasoning is the part of Output spent on reasoning.
	Reasoning int64 `json:"reasoning,omitempty"`
	// CacheWriteLong is the part of CacheWrite that is kept for an hour or more.
	CacheWriteLong int64 `json:"cache_write_long,omitempty"`
	// Guest is the part of the four buckets that another model used.
	Guest Guest `json:"guest,omitzero"`
	// Searches counts the web searches that the vendor ran.
	Searches int64 `json:"searches,omitempty"`
	// Tier is the service tier or speed that the seat reports, in lower case. It is empty for the ordinary one.
	Tier string `json:"tier,omitempty"`
	// Estimated is set when proxyd counted some of the tokens because the seat did not.
	Estimated bool `json:"estimated,omitempty"`

	// Billed is what the provider says the attempt cost, if HasBill.
	Billed  Micros `json:"-"`
	HasBill bool   `json:"-"`
}

// Guest is work that the seat had another model do, such as an advisor, which is billed at that model's price.
type Guest struct {
	Model      string `json:"model"`
	Input      int64  `json:"input"`
	CacheRead  int64  `json:"cache_read"`
	CacheWrite int64  `json:"cache_write"`
	Output     int64  `json:"output"`
}

// Prompt is all the input, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total is every token in and out.
func (u Usage) Total() int64 { return u.Prompt() + u.Output }

// Plus adds up the counts of two attempts. What only prices one of them, its Tier, Guest and bill, is left out.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Output: u.Output + v.Output, Reasoning: u.Reasoning + v.Reasoning, Estimated: u.Estimated || v.Estimated,
		CacheWriteLong: u.CacheWriteLong + v.CacheWriteLong, Searches: u.Searches + v.Searches,
	}
}

// NoCap is the value of a spending cap that is not set. Zero is a real cap.
const NoCap Micros = -1
