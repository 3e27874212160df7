package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"

	"proxyd/internal/rawjson"
)

// A seal lets the client carry a seat's signed reasoning in its own dialect's signature field, so
// proxyd keeps no state. It is base64, as those fields are, of: sealPrefix, the issuer, the proof.
// Clients store seals in their transcripts, so every version of this format must stay readable.
const (
	sealPrefix        = "proxyd/1/"
	encodedSealPrefix = "cHJveHlkLzEv" // nine bytes encode to twelve, whatever follows
)

// Issuer identifies the seat that signed some reasoning.
type Issuer [6]byte

// IssuerOf derives the issuer from a seat's name, so it holds across restarts and between nodes.
func IssuerOf(seat string) Issuer {
	sum := sha256.Sum256([]byte(seat))
	return Issuer(sum[:len(Issuer{})])
}

// Seal wraps a proof. Unsigned reasoning gets a seal too, with no proof, which marks it as translated.
func Seal(issuer Issuer, proof []byte) rawjson.Str {
	return base64.StdEncoding.AppendEncode(nil, bytes.Join([][]byte{[]byte(sealPrefix), issuer[:], proof}, nil))
}

// IsSealed reports whether proxyd made the signature.
func IsSealed(signature rawjson.Str) bool {
	_, sealed := signature.CutPrefix(encodedSealPrefix)
	return sealed
}

// Unseal reports whether the issuer sealed the signature, and returns the proof if there is a valid one.
func Unseal(issuer Issuer, signature rawjson.Str) (proof []byte, own bool) {
	if !IsSealed(signature) {
		return nil, false
	}
	// Some SDKs decode a signature and send it back in the URL-safe alphabet.
	encoded := bytes.ReplaceAll(bytes.ReplaceAll(signature.Bytes(), []byte("-"), []byte("+")), []byte("_"), []byte("/"))
	plain, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	if err != nil {
		return nil, false
	}
	if proof, own = bytes.CutPrefix(plain[len(sealPrefix):], issuer[:]); !own {
		return nil, false
	}
	var doc rawjson.Doc
	if root, err := doc.Parse(proof); err != nil || root.Kind() != rawjson.Object {
		return nil, true
	}
	return proof, true
}
