// Package stress_test mistreats the proxyd binary: it kills it under load, and sends it more than its limits allow.
package stress_test

import (
	"testing"

	"proxyd/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
