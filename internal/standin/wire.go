package standin

import (
	"bytes"
	"encoding/json"
	"strings"
)

// marshal panics on failure, which only a caller's own broken JSON can cause.
func marshal(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic("standin: " + err.Error())
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func isObject(raw []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(raw), []byte("{")) && json.Valid(raw)
}

// textOr is a field that holds either a string or a T.
type textOr[T any] struct {
	Text  *string
	Value T
}

func (t *textOr[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Text)
	}
	return json.Unmarshal(data, &t.Value)
}

func (t textOr[T]) MarshalJSON() ([]byte, error) {
	if t.Text != nil {
		return marshal(t.Text), nil
	}
	return marshal(t.Value), nil
}

// blocksOf reads content that is a string or a list of parts.
func blocksOf[T any](content textOr[[]T], read func(T) Block) []Block {
	if text := value(content.Text); text != "" {
		return []Block{Text(text)}
	}
	return convert(content.Value, read)
}

// contentOf writes lone text as a string, as most clients do, and anything else as parts.
func contentOf[T any](blocks []Block, write func(Block) T) textOr[[]T] {
	if len(blocks) == 0 || len(blocks) == 1 && blocks[0].Kind == KindText {
		return textOr[[]T]{Text: new(joinText(blocks, ""))}
	}
	return textOr[[]T]{Value: convert(blocks, write)}
}

func convert[A, B any](from []A, f func(A) B) []B {
	var to []B
	for _, a := range from {
		to = append(to, f(a))
	}
	return to
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// words pairs neutral values with a dialect's words for them. The first match
// wins, and a value that is not listed passes as it is.
type words[T ~string] []struct {
	neutral T
	wire    string
}

func (w words[T]) write(neutral T) string {
	for _, pair := range w {
		if pair.neutral == neutral {
			return pair.wire
		}
	}
	return string(neutral)
}

func (w words[T]) read(wire string) T {
	for _, pair := range w {
		if pair.wire == wire {
			return pair.neutral
		}
	}
	return T(wire)
}

// frame is one server-sent event.
type frame struct {
	name string
	data []byte
}

func event(name string, data any) []byte {
	var head string
	if name != "" {
		head = "event: " + name + "\n"
	}
	return []byte(head + "data: " + string(marshal(data)) + "\n\n")
}

// splitFrames returns the events that have data, and whatever follows the last blank line.
func splitFrames(stream []byte) (frames []frame, rest string) {
	chunks := strings.Split(strings.ReplaceAll(string(stream), "\r\n", "\n"), "\n\n")
	for _, chunk := range chunks[:len(chunks)-1] {
		var name string
		var data []string
		for line := range strings.SplitSeq(chunk, "\n") {
			field, text, _ := strings.Cut(line, ":")
			switch text = strings.TrimPrefix(text, " "); {
			case field == "event":
				name = text
			case field == "data":
				data = append(data, text)
			case strings.HasPrefix(line, "{"): // Gemini ends a failed stream with bare JSON.
				data = append(data, line)
			}
		}
		if data != nil {
			frames = append(frames, frame{name, []byte(strings.Join(data, "\n"))})
		}
	}
	return frames, strings.TrimSpace(chunks[len(chunks)-1])
}
