package socket

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func connected(t *testing.T) (dialled, accepted net.Conn) {
	t.Helper()
	plain, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	if dialled, err = Dial(new(net.Dialer))(t.Context(), "tcp", plain.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if accepted, err = Listener(plain).Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = dialled.Close(), accepted.Close() })
	return dialled, accepted
}

func TestMoreThanTheKernelBuffersArrivesWhole(t *testing.T) {
	a, b := connected(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		_, _ = a.Write(sent[:8<<20])
		_, _ = a.(io.ReaderFrom).ReadFrom(bytes.NewReader(sent[8<<20:]))
		_ = a.(interface{ CloseWrite() error }).CloseWrite()
	}()
	if got, err := io.ReadAll(b); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d bytes, %v", len(got), err)
	}
}

func TestErrorsHaveTheStandardForm(t *testing.T) {
	want := func(err error, op string, is func(error) bool) {
		t.Helper()
		if described, ok := errors.AsType[*net.OpError](err); !ok || described.Op != op || !is(err) {
			t.Errorf("%s gave %v", op, err)
		}
	}
	timedOut := func(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) && os.IsTimeout(err) }
	a, b := connected(t)
	if n, err := a.Read(nil); n != 0 || err != nil {
		t.Errorf("an empty read gave %d, %v", n, err)
	}
	_ = a.SetDeadline(time.Now().Add(10 * time.Millisecond))
	_, err := a.Read(make([]byte, 1))
	want(err, "read", timedOut)
	_ = a.SetDeadline(time.Now().Add(10 * time.Millisecond))
	for err = nil; err == nil; {
		_, err = a.Write(make([]byte, 1<<20))
	}
	want(err, "write", timedOut)

	_, _ = b.(interface{ SetLinger(int) error }).SetLinger(0), b.Close()
	_ = a.SetDeadline(time.Time{})
	_, err = a.Read(make([]byte, 1))
	want(err, "read", func(err error) bool { _, ok := errors.AsType[*os.SyscallError](err); return ok })

	a, _ = connected(t)
	time.AfterFunc(10*time.Millisecond, func() { _ = a.Close() })
	_, err = a.Read(make([]byte, 1))
	want(err, "read", func(err error) bool { return errors.Is(err, net.ErrClosed) })
}

func TestARefusedDialGivesNoConnection(t *testing.T) {
	a, _ := connected(t) // whose listener has closed
	if c, err := Dial(new(net.Dialer))(t.Context(), "tcp", a.RemoteAddr().String()); c != nil || err == nil {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestReadsOfEverySizeKeepTheOrder(t *testing.T) {
	dialled, accepted := connected(t)
	sent := make([]byte, 1<<20)
	_, _ = rand.Read(sent)
	go func() {
		_, _ = accepted.Write(sent)
		_ = accepted.Close()
	}()
	var got []byte
	var err error
	for size, buffer := 1, make([]byte, 40_000); err == nil; size = size*7%len(buffer) + 1 {
		var n int
		n, err = dialled.Read(buffer[:size])
		got = append(got, buffer[:n]...)
	}
	if !errors.Is(err, io.EOF) || !bytes.Equal(got, sent) {
		t.Errorf("%d bytes, %v", len(got), err)
	}
}
