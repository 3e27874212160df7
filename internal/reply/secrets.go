package reply

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/secret"
)

// mostRestored bounds the bytes of secrets put into one reply, since a short placeholder can stand for a long key.
const mostRestored = 8 << 20

// secretsBack puts the request's own secrets back in text and calls. Reasoning keeps its placeholders, since it may be signed.
type secretsBack struct {
	hidden   secret.Hidden
	held     Held        // deltas that end in what may be the start of a placeholder
	text     rawjson.Str // theirs
	restored int
}

func (s *secretsBack) Push(e *llm.Event, out *Out) error {
	if e.Block != llm.Text && e.Block != llm.Call {
		return out.Send(e)
	}
	if e.Kind == llm.Delta {
		s.held.Add(e, out)
		if s.text = append(s.text, e.Text...); mayEndInPlaceholder(s.text) {
			return nil
		}
		return s.release(out)
	}
	err := s.release(out)
	if err == nil && e.Kind == llm.Close {
		e.Text, err = s.restore(e.Text, e)
	}
	if err != nil {
		return err
	}
	return out.Send(e)
}

// release sends the held deltas as they came or, if they hold a placeholder, as one.
func (s *secretsBack) release(out *Out) error {
	if len(s.held) == 0 {
		return nil
	}
	last, came := s.held[len(s.held)-1], s.text
	text, err := s.restore(came, &last)
	switch s.text = s.text[:0]; {
	case err != nil:
		return err
	case bytes.Equal(text, came):
		return s.held.Flush(out)
	}
	s.held.Take(out)
	last.Text = text
	return out.Send(&last)
}

func (s *secretsBack) restore(text rawjson.Str, of *llm.Event) (rawjson.Str, error) {
	var done rawjson.Str
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte(secret.Prefix))
		if at += i; i < 0 || at+secret.Length > len(text) {
			break
		}
		value, own := s.hidden[string(text[at:at+secret.Length])]
		if !own {
			at++
			continue
		}
		if s.restored += len(value); s.restored > mostRestored {
			return nil, llm.Fumble("it repeats its secrets past 8 MiB")
		}
		escaped := rawjson.Quote(value)
		if of.Block == llm.Call && of.Form != llm.Custom {
			escaped = rawjson.AppendEscaped(nil, escaped) // arguments are JSON themselves
		}
		done, text, at = append(append(done, text[:at]...), escaped...), text[at+secret.Length:], 0
	}
	if done == nil {
		return text, nil
	}
	return append(done, text...), nil
}

func mayEndInPlaceholder(text rawjson.Str) bool {
	for n := min(len(text), secret.Length-1); n > 0; n-- {
		if tail := text[len(text)-n:]; string(tail[:min(n, len(secret.Prefix))]) == secret.Prefix[:min(n, len(secret.Prefix))] {
			return true
		}
	}
	return false
}
