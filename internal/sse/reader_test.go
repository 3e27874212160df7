package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"proxyd/internal/rawjson"
)

type event struct{ raw, name, data string }

func readAll(src io.Reader) (events []event, err error) {
	r := NewReader(src)
	defer r.Close()
	for ended := false; ; {
		if f, ok := r.Next(); ok {
			events = append(events, event{string(f.Raw), string(f.Event), string(f.Data)})
		} else if ended {
			return events, nil
		} else if err := r.Fill(); errors.Is(err, io.EOF) {
			r.End()
			ended = true
		} else if err != nil {
			return events, err
		}
	}
}

func TestFrames(t *testing.T) {
	for stream, want := range map[string][]event{
		"event: a\ndata: 1\n\ndata:2\n\n": {{"event: a\ndata: 1\n\n", "a", "1"}, {"data:2\n\n", "", "2"}},
		"event: a\r\ndata: 1\r\n\r\n":     {{"event: a\r\ndata: 1\r\n\r\n", "a", "1"}},
		"data: 1\nid: 7\ndata:  2\n\n":    {{"data: 1\nid: 7\ndata:  2\n\n", "", "1\n 2"}},
		"\ufeffdata: 1\n\n":               {{"\ufeffdata: 1\n\n", "", "1"}},
		": ping\n\n\n":                    {{": ping\n\n", "", ""}, {"\n", "", ""}},
		"data: last":                      {{"data: last\n\n", "", "last"}},
		"event: cut\n":                    nil,
	} {
		for split := range len(stream) {
			src := io.MultiReader(strings.NewReader(stream[:split]), strings.NewReader(stream[split:]))
			if got, err := readAll(src); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q split at %d: got %q, %v", stream, split, got, err)
			}
		}
	}
}

func TestBytesBeforeAnErrorAreDelivered(t *testing.T) {
	broken := errors.New("broken")
	got, err := readAll(iotest.DataErrReader(io.MultiReader(strings.NewReader("data: 1\n\ndata: 2"), iotest.ErrReader(broken))))
	if len(got) != 1 || !errors.Is(err, broken) {
		t.Errorf("got %q, %v", got, err)
	}
}

type endless string

func (e endless) Read(p []byte) (n int, _ error) {
	for n+len(e) <= len(p) {
		n += copy(p[n:], e)
	}
	return max(n, copy(p[n:], e)), nil
}

func TestWhatIsHeldIsBounded(t *testing.T) {
	if _, err := readAll(endless(strings.Repeat("x", 256))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("an endless line: %v", err)
	}
}

func TestQuietStreamGivesBackItsLargeBuffer(t *testing.T) {
	burst := strings.Repeat("data: 1\n\n", 1000)
	r := NewReader(io.MultiReader(strings.NewReader(burst), strings.NewReader("data: 2\n\n"), strings.NewReader("data: 3\n\n")))
	borrowed := false
	for r.Fill() == nil {
		for r.Ready() {
			r.Next()
		}
		borrowed = borrowed || r.large != nil
	}
	if !borrowed || r.large != nil {
		t.Errorf("borrowed %t, still holds it %t", borrowed, r.large != nil)
	}
}

func TestWrittenFramesReadBack(t *testing.T) {
	var w rawjson.Writer
	Comment(&w, "ping")
	End(Begin(&w, "delta").Raw(OneLine([]byte("{\r\n\"a\":1}"))))
	if got, _ := readAll(strings.NewReader(string(w.Buf))); len(got) != 2 || got[1].name != "delta" || got[1].data != `{"a":1}` {
		t.Errorf("got %q", got)
	}
}

type pieces struct {
	text string
	size int
}

func (p *pieces) Read(into []byte) (int, error) {
	if p.text == "" {
		return 0, io.EOF
	}
	n := copy(into[:min(len(into), p.size)], p.text)
	p.text = p.text[n:]
	return n, nil
}

// FuzzReader checks that frames depend on neither the size of reads nor the moment of commit, and that no byte is lost or made up.
func FuzzReader(f *testing.F) {
	f.Add("event: a\r\ndata: 1\ndata: 2\n\n: c\n\n", uint16(3), uint8(2))
	f.Add("data: "+strings.Repeat("x", 300), uint16(1500), uint8(0))
	f.Fuzz(func(t *testing.T, piece string, size uint16, repeats uint8) {
		stream := strings.Repeat(piece[:min(len(piece), 400)], int(repeats)+1)
		want, _ := readAll(strings.NewReader(stream))
		got, err := readAll(&pieces{stream, int(size) + 1})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v, want %q", got, err, want)
		}
		var raw strings.Builder
		for _, e := range got {
			raw.WriteString(e.raw)
		}
		if !strings.HasPrefix(stream+"\n\n", raw.String()) || strings.Contains(stream[min(raw.Len(), len(stream)):], "\n\n") {
			t.Errorf("the frames make %q", raw.String())
		}
	})
}
