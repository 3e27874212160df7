//go:build !race

package socket

func noteRead(uintptr, []byte) {}

func noteWrite([]byte) {}
