package seat

import (
	"errors"
	"io"
	"net/http/httputil"
	"strings"
	"testing"
	"testing/iotest"
)

// readChunks reads a body that arrives in two pieces.
func readChunks(body string, split int) (data string, overran bool, err error) {
	r := &chunkReader{src: io.MultiReader(strings.NewReader(body[:split]), strings.NewReader(body[split:]))}
	all, err := io.ReadAll(r)
	return string(all), r.overran, err
}

func TestChunksSplitAndCutAtEveryByte(t *testing.T) {
	for body, want := range map[string]string{
		"0\r\n\r\n":                          "",
		"2\r\nab\r\n3\r\n\r\n0\r\n0\r\n\r\n": "ab\r\n0",
		"0A;x=\"1\"\r\n0123456789\r\nb \r\nhello world\r\n000\r\nA: b\r\nC: d\r\n\r\n": "0123456789hello world",
	} {
		for i := range len(body) {
			if got, overran, err := readChunks(body, i); got != want || overran || err != nil {
				t.Errorf("%q split at %d gives %q, %t, %v", body, i, got, overran, err)
			}
			if got, _, err := readChunks(body[:i], 0); !strings.HasPrefix(want, got) || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%q gives %q, %v", body[:i], got, err)
			}
		}
		if got, overran, err := readChunks(body+"H", 0); got != want || !overran || err != nil {
			t.Errorf("%q and more gives %q, %t, %v", body, got, overran, err)
		}
	}
}

func TestBadChunksFail(t *testing.T) {
	for _, bad := range []string{
		"\r\n", "x\r\n", "-1\r\n", ";a\r\n", "1\nb\r\n", "1\rb", "1;a\nb", "1g\r\n", "1\r\nbc\r\n", "1\r\nb\r0", "ffffffffffffffff\r\n",
		"0\r\nA: b\n", "0\r\n\rx", strings.Repeat("0", mostHeaderBytes+1), "0\r\n" + strings.Repeat("A: b\r\n", mostHeaderBytes/5),
	} {
		if got, _, err := readChunks("1\r\na\r\n"+bad+"0\r\n\r\n", 0); !strings.HasPrefix(got, "a") || !errors.Is(err, errBadChunk) {
			t.Errorf("%.40q gives %q, %v", bad, got, err)
		}
	}
}

// FuzzChunks holds the reader to net/http's, on every body that that one takes.
func FuzzChunks(f *testing.F) {
	f.Add("2\r\nab\r\nA;x\r\n0123456789\r\n0\r\n")
	f.Fuzz(func(t *testing.T, body string) {
		src := strings.NewReader(body)
		want, err := io.ReadAll(httputil.NewChunkedReader(iotest.OneByteReader(src)))
		if err != nil {
			_, _, _ = readChunks(body, 0) // it must not panic
			return
		}
		body = body[:len(body)-src.Len()] + "\r\n"
		if got, _, err := readChunks(body, len(body)/2); got != string(want) || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	})
}

func BenchmarkChunks(b *testing.B) {
	body, buffer := strings.Repeat("80\r\n"+strings.Repeat("a", 128)+"\r\n", 300)+"0\r\n\r\n", make([]byte, 32<<10)
	for name, open := range map[string]func(io.Reader) io.Reader{
		"own":      func(src io.Reader) io.Reader { return &chunkReader{src: src} },
		"standard": httputil.NewChunkedReader,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, open(strings.NewReader(body)), buffer); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
