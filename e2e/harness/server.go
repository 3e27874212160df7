package harness

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const patience = 30 * time.Second

// Server is a process that listens on loopback. It is stopped when its test
// ends, and its output is logged if the test failed.
type Server struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Serve starts cmd and waits until port accepts connections.
func Serve(t testing.TB, cmd *exec.Cmd, port int) *Server {
	t.Helper()
	s := &Server{cmd: cmd, log: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(s.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // Stop reports the exit code.
	}()
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() {
			const shown = 8 << 10
			output := s.Log()
			t.Logf("the last output of %s:\n%s", filepath.Base(cmd.Path), output[max(0, len(output)-shown):])
		}
	})
	s.Await(t, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && conn.Close() == nil
	})
	return s
}

// Await polls until ready, and fails the test if the process exits or takes too long.
func (s *Server) Await(t testing.TB, ready func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for !ready() {
		select {
		case <-s.exited:
			t.Fatalf("%s ended early: %s", s.cmd.Path, s.cmd.ProcessState)
		case <-deadline:
			t.Fatalf("%s is not ready after %s", s.cmd.Path, patience)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Log returns all that the process has printed.
func (s *Server) Log() string {
	text, err := os.ReadFile(s.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// PID identifies the process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Stop sends SIGTERM and returns the exit code, or -1 if the process had to be killed.
func (s *Server) Stop() int {
	if s.cmd.Process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-s.exited:
		case <-time.After(patience):
		}
	}
	s.Kill()
	return s.cmd.ProcessState.ExitCode()
}

// Kill ends the process at once.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // Fails only if it has ended.
	<-s.exited
}
