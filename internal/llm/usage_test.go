package llm

import (
	"testing"

	"proxyd/internal/rawjson"
)

func TestABillIsRoundedUp(t *testing.T) {
	const none = -1
	for usage, want := range map[string]Micros{
		`{"cost":0.0000004}`: 1, `{"cost":0.000123}`: 123, `{"cost":0}`: 0, `{"cost_in_usd_ticks":10001}`: 2,
		`{"cost":0.000001,"is_byok":true,"cost_details":{"upstream_inference_cost":0.000002}}`: 3,
		`{"cost":-1}`: none, `{"cost":"1"}`: none, `{"cost":1e999}`: none, `{}`: none,
	} {
		root, _ := new(rawjson.Doc).Parse([]byte(usage))
		got := Usage{Input: 1, Billed: none}
		got.ReadBill(root)
		same(t, got, Usage{Input: 1, Billed: want, HasBill: want != none})
	}
}

func TestABillBesideAnHTTPErrorIsRead(t *testing.T) {
	for body, want := range map[string]Micros{`{"error":{},"usage":{"cost":0.25}}`: 250_000, `{"usage":{"cost":0}}`: 0, `<html>`: 0} {
		got, ok := BillOf([]byte(body))
		same(t, got, want)
		same(t, ok, want > 0)
	}
}
