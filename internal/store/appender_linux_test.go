package store

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func newAppender(t testing.TB) (io.WriteCloser, string) {
	path := filepath.Join(t.TempDir(), "file")
	w, err := Appender(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w, path
}

func TestWhatIsAppendedCanBeReadAtOnce(t *testing.T) {
	w, path := newAppender(t)
	want := ""
	for i, size := range []int{1, windowBytes - 1, 5, 2 * windowBytes, 7} {
		piece := strings.Repeat(strconv.Itoa(i), size)
		n, err := io.WriteString(w, piece)
		got, _ := os.ReadFile(path)
		if want += piece; n != size || err != nil || strings.TrimRight(string(got), "\x00") != want {
			t.Fatalf("write %d took %d bytes, %v, and the file differs", i, n, err)
		}
	}
}

func TestAppendingToAFileThatWasCutOrClosedFails(t *testing.T) {
	w, path := newAppender(t)
	if _, err := io.WriteString(w, "a"); err != nil || os.Truncate(path, 0) != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(w, "b"); err == nil {
		t.Error("a cut file took a write")
	}
	_ = w.Close()
	if _, err := io.WriteString(w, "c"); err == nil {
		t.Error("a closed file took a write")
	}
}

func BenchmarkAppender(b *testing.B) {
	mapped, path := newAppender(b)
	plain, err := os.Create(path + "2")
	if err != nil {
		b.Fatal(err)
	}
	defer plain.Close()
	for name, w := range map[string]io.Writer{"mapped": mapped, "plain": plain} {
		b.Run(name, func(b *testing.B) {
			for entry := make([]byte, 64); b.Loop(); {
				if _, err := w.Write(entry); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
