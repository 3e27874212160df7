package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"

	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/messages"
	"proxyd/internal/dialect/responses"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/standin"
)

// These are made up, and put together here so that no scanner takes them for real.
const (
	filler = "Q7m2Xv9Kd4Lp8Rt1Wy6Zb3Nc5Hf0Js"
	github = "gh" + "p_" + filler + "aE8uG1"
	pem    = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + filler + filler + "+/ab\n" + filler + filler + "cd/+\nZm9v\n-----END RSA " + "PRIVATE KEY-----"
)

func hide(t testing.TB, d llm.Dialect, agent, body string) (string, Hidden) {
	t.Helper()
	raw := []byte(body)
	root, err := new(rawjson.Doc).Parse(raw)
	r := &llm.Request{Root: root}
	if err = errors.Join(err, d.ParseRequest(r)); err != nil {
		t.Fatal(err)
	}
	h := Hider{Key: func() []byte { return []byte("key") }, Agent: agent}
	pieces, err := h.Hide(raw, r)
	if err != nil {
		t.Fatal(err)
	}
	if pieces == nil {
		return body, nil
	}
	hidden := bytes.Join(pieces, nil)
	if _, err := new(rawjson.Doc).Parse(hidden); err != nil {
		t.Fatalf("%v in %s", err, hidden)
	}
	return string(hidden), h.Hidden
}

func prompt(text string) string {
	return fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%s}]}`, rawjson.Quoted(text))
}

func TestEachShapeIsFoundExactly(t *testing.T) {
	cut, _, _ := strings.Cut(pem, "\n-----END")
	for around, secret := range map[string]string{
		"TOKEN=%s end":                            github,
		"line\n%s\n":                              "sk-" + filler + "0123",
		"?id%%3D%s&":                              "AK" + "IA" + "Q7M2XV6KD4LP3RT5",
		"aws_secret_access_key = %s\n":            filler + "/+abcdefgh",
		`{"SecretAccessKey": "%s"}`:               filler + "/+abcdefgh",
		"export NOVEL_VENDOR_KEY='%s'":            filler,
		"aws_secret_access_key\t=\t%s":            filler,
		`{"apiKey": "%s"}`:                        filler,
		`{"client_secret": "%s"}`:                 filler + `\/\u002Bab`,
		"Authorization: Bearer %s.":               filler,
		"postgres://app:%s@db/app":                "hunter2x",
		"(%s)":                                    "ey" + "JhbGciOiJub25lIn0.ey" + "JzdWIiOiIxIn0." + filler,
		"Here:\n%s\nDone.":                        pem,
		"Here:\n%s\n[the rest was cut]":           cut,
		`{"private_key": "%s\n", "email": "a@b"}`: strings.ReplaceAll(pem, "\n", `\n`),
	} {
		got, hidden := hide(t, chat.Dialect{}, "ann", prompt(fmt.Sprintf(around, secret)))
		for placeholder, value := range hidden {
			if value != secret || got != prompt(fmt.Sprintf(around, placeholder)) {
				t.Errorf("took %q, and left %s", value, got)
			}
		}
		if len(hidden) != 1 {
			t.Errorf("%q: found %d", around, len(hidden))
		}
	}
}

func TestASecretIsFoundHoweverItsEncoderEscapesIt(t *testing.T) {
	const key, password = "ab/cd+" + filler + "/=", "hunter2&more"
	text := "a/b AWS_SECRET_ACCESS_KEY=\"" + key + "\" 'x' postgres://app:" + password + "@db/app " + pem + " " + github + "/"
	plain, want := hide(t, chat.Dialect{}, "ann", prompt(text))
	if len(want) != 4 {
		t.Fatalf("found %q", want)
	}
	for usual, escaped := range map[string]string{"/": `\/`, "+": `\u002B`, "=": `\u003d`, `\"`: `\u0022`, "&": `\u0026`, "Q": `\u0051`} {
		got, hidden := hide(t, chat.Dialect{}, "ann", strings.ReplaceAll(prompt(text), usual, escaped))
		if !maps.Equal(hidden, want) || strings.ReplaceAll(got, escaped, usual) != plain {
			t.Errorf("with %s, took %q and left %s", escaped, hidden, got)
		}
	}
}

func TestWhatAVendorEncryptedIsLeftAlone(t *testing.T) {
	const blob = "gAAAA_h" + "f_" + filler + filler
	got, hidden := hide(t, responses.Dialect{}, "ann",
		`{"model":"m","input":[{"type":"compaction","encrypted_content": "`+blob+`"},{"role":"user","content":"`+github+`"}]}`)
	if len(hidden) != 1 || !strings.Contains(got, blob) {
		t.Errorf("took %q", hidden)
	}
}

func TestOrdinaryCodeHasNoSecrets(t *testing.T) {
	for _, text := range []string{
		"task-0123456789012345678901234567890123456789", "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", "API_KEY = os.environ['API_KEY']", "MAX_TOKENS = 10000000000000000",
		"postgres://app:${PASSWORD}@db https://example.com:8080/a@b", "-----BEGIN CERTIFICATE-----\n" + filler + filler, "a Bearer token", "ASIAN_MARKETS_OPEN_2024",
		"MY_KEY=\n" + filler, "api_key = base64.b64decode(text)", "grep -- '-----BEGIN RSA " + "PRIVATE KEY-----' *.pem",
	} {
		if _, hidden := hide(t, chat.Dialect{}, "ann", prompt(text)); hidden != nil {
			t.Errorf("%q holds %q", text, hidden)
		}
	}
}

func TestASecretHasOnePlaceholderWhereverItStands(t *testing.T) {
	arguments := rawjson.Quoted(fmt.Sprintf(`{"a":%s,"b":%q}`, rawjson.Quoted(pem), filler))
	body := fmt.Sprintf(`{"model":"m","unknown":%s,"messages":[{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":%s}}]}]}`,
		rawjson.Quoted(pem+" DB_PASSWORD="+filler), arguments)
	ann, hidden := hide(t, chat.Dialect{}, "ann", body)
	again, _ := hide(t, chat.Dialect{}, "ann", body)
	bo, _ := hide(t, chat.Dialect{}, "bo", body)
	if len(hidden) != 2 || strings.Contains(ann, filler) || ann != again || ann == bo {
		t.Errorf("%d secrets in %s", len(hidden), ann)
	}
}

func TestSignedReasoningIsSparedAndTextFilesAreNot(t *testing.T) {
	file := func(text string) string {
		return fmt.Sprintf(`{"type":"document","source":{"type":"base64","media_type":"text/plain","data":%q}}`, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	const body = `{"model":"m","messages":[{"role":"user","content":[%s]},{"role":"assistant","content":[{"type":"thinking","thinking":"%s","signature":"s"},{"type":"thinking","thinking":"%s"}]}]}`
	got, hidden := hide(t, messages.Dialect{}, "ann", fmt.Sprintf(body, file("é\n"+github), github, github))
	for placeholder := range hidden {
		if want := fmt.Sprintf(body, file("é\n"+placeholder), github, placeholder); got != want {
			t.Errorf("got %s", got)
		}
	}
	if len(hidden) != 1 {
		t.Errorf("found %d", len(hidden))
	}
}

func TestAFloodOfSecretsIsRefused(t *testing.T) {
	if _, err := find(bytes.Repeat([]byte(github+" "), mostSecrets+1)); !errors.Is(err, ErrTooMany) {
		t.Errorf("got %v", err)
	}
}

type firstKey struct{ key string }

func (s *firstKey) AgreeOnPlaceholderKey(own string) (string, error) {
	if s.key == "" {
		s.key = own
	}
	return s.key, nil
}

func TestTheKeyOutlastsARestartAndIsTheFleets(t *testing.T) {
	get := func(dir string, shared Shared) string {
		return string((&Key{StateDir: dir, Shared: shared, Log: slog.New(slog.DiscardHandler)}).Get())
	}
	one, two, fleet := t.TempDir(), t.TempDir(), new(firstKey)
	first := get(one, nil)
	if first == get(two, nil) || first != get(one, fleet) || first != get(two, fleet) || first != get(two, new(firstKey)) {
		t.Error("the keys differ where they must agree, or the reverse")
	}
}

func FuzzHide(f *testing.F) {
	f.Add("a_KEY: \"" + filler + "\\\n" + pem + "://a:" + filler + "@")
	f.Add(`a_KEY=\u0022` + filler + `\/ \u003\u003\u0033`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		got, hidden := hide(t, chat.Dialect{}, "ann", prompt(text))
		for placeholder, secret := range hidden {
			got = strings.ReplaceAll(got, placeholder, string(rawjson.Quote(secret)))
		}
		if got != prompt(text) {
			t.Errorf("put back, %q is %s", text, got)
		}
	})
}

// BenchmarkFindInAnAgentsTurn is all that hide_secrets adds to a request: the search, the copy, and the parse of the copy.
func BenchmarkFindInAnAgentsTurn(b *testing.B) {
	turn := standin.AgentTurn(standin.UsualTools, standin.UsualRounds)
	turn.Model = "m"
	_, body := standin.Messages.Encode(turn)
	body = bytes.Replace(body, []byte(`"text":"`), []byte(`"text":"aws_secret_access_key = `+filler+" "+github+" "), 1)
	var docs [2]rawjson.Doc
	var requests [2]llm.Request
	parse := func(i int, text []byte) {
		requests[i].Reset()
		root, err := docs[i].ParseStrict(text)
		requests[i].Root = root
		if err = errors.Join(err, messages.Dialect{}.ParseRequest(&requests[i])); err != nil {
			b.Fatal(err)
		}
	}
	parse(0, body)
	var hidden []byte
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		h := Hider{Key: func() []byte { return []byte("key") }}
		pieces, _ := h.Hide(body, &requests[0])
		if hidden = hidden[:0]; len(h.Hidden) != 2 {
			b.Fatal(h.Hidden)
		}
		for _, piece := range pieces {
			hidden = append(hidden, piece...)
		}
		parse(1, hidden)
	}
}
