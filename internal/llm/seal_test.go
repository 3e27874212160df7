package llm

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/rawjson"
)

func TestUnseal(t *testing.T) {
	const proof = `{"signature":"???>>>???~"}`
	main := IssuerOf("main")
	seal := string(Seal(main, []byte(proof)))
	if !strings.Contains(seal, "/") || !strings.Contains(seal, "+") {
		t.Fatalf("%s does not test the alphabets", seal)
	}
	for signature, want := range map[string]string{
		seal: proof + " true",
		strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(seal): proof + " true",
		strings.ReplaceAll(seal, "/", `\/`):                            proof + " true",
		string(Seal(main, nil)):                                        " true",
		string(Seal(main, []byte(`{"cut":`))):                          " true",
		string(Seal(main, []byte(`"no object"`))):                      " true",
		string(Seal(IssuerOf("spare"), []byte(proof))):                 " false",
		seal + "!":        " false",
		encodedSealPrefix: " false",
		"EqQBCkYIBxgC":    " false",
		"":                " false",
	} {
		got, own := Unseal(main, rawjson.Str(signature))
		same(t, fmt.Sprintf("%s %t", got, own), want)
	}
}

// Clients keep seals in their transcripts, so this one must stay readable.
func TestSealFormatIsFixed(t *testing.T) {
	same(t, string(Seal(IssuerOf("main"), []byte(`{}`))), "cHJveHlkLzEvDW5AeeNne30=")
	same(t, encodedSealPrefix, base64.StdEncoding.EncodeToString([]byte(sealPrefix)))
}

func TestDisowns(t *testing.T) {
	sealed, native := &Part{Signature: Seal(IssuerOf("main"), nil)}, &Part{Signature: rawjson.Str("abc")}
	same(t, new(Fit).Disowns(sealed), true)
	same(t, new(Fit).Disowns(native), false)
	same(t, (&Fit{Disowned: func(*Part) bool { return true }}).Disowns(native), true)
}
