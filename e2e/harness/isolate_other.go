//go:build !linux

package harness

import "testing"

// runIsolated runs the tests as they are: only Linux has network namespaces.
func runIsolated(m *testing.M) (int, error) { return m.Run(), nil }
