package secret

import (
	"bytes"
	"strings"
)

// A shape is one way to know a secret: by how it starts, or by the label before it.
type shape struct {
	start string // of three bytes or more
	// find is given the raw JSON from start onwards, and returns where in it the secret lies, or an empty span.
	find func(text []byte) (from, to int)
	// alone is set where start could be the end of an ordinary word, and labelled where it is no part of the secret.
	alone, labelled bool
}

func shapes() (list []shape) {
	add := func(starts string, s shape) {
		for start := range strings.SplitSeq(starts, ",") {
			s.start = start
			list = append(list, s)
		}
	}
	add("ghp_,gho_,ghu_,ghs_,ghr_,github_pat_,glpat-,sk-ant-,sk-proj-,sk-svcacct-,sk-or-,sk_live_,sk_test_,rk_live_,whsec_,"+
		"xoxb-,xoxp-,xoxa-,xoxs-,xapp-,dop_v1_,shpat_,GOCSPX-,AGE-SECRET-KEY-,proxyd_", shape{find: token(24, "_-")})
	add("sk-,xai-,gsk_,hf_,npm_,pypi-,pplx-,nvapi-,csk-,AIza", shape{find: token(32, "_-"), alone: true})
	add("ya29.,SG.,hvs.", shape{find: token(40, "_-."), alone: true})
	add("AKIA,ASIA", shape{find: awsKeyID, alone: true})
	add("eyJ", shape{find: webToken, alone: true})
	add("-----BEGIN ", shape{find: privateKey})
	add("ecret_access_key,ecretAccessKey,_session_token,essionToken,AccountKey,lient_secret,_KEY,_TOKEN,_SECRET,PASSWORD", shape{find: assigned, labelled: true})
	add("pi_key,piKey,pi-key,pi-Key,ccess_token,ccessToken,efresh_token,efreshToken", shape{find: assigned, labelled: true})
	add("Bearer ", shape{find: bearer, labelled: true})
	add("://", shape{find: urlPassword, labelled: true})
	return list
}

// longestSecret bounds what is taken for one secret, in bytes. A private key of 8,192 bits takes 7,000.
const longestSecret = 16 << 10

func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

// runOf measures the letters, digits and extras that text starts with.
func runOf(text []byte, extras string) (n int) {
	for n < min(len(text), longestSecret) && (isAlphanumeric(text[n]) || strings.IndexByte(extras, text[n]) >= 0) {
		n++
	}
	return n
}

// looksRandom tells a key from a name in code, and from an example such as xxxx.
func looksRandom(text []byte) bool {
	return bytes.ContainsAny(text, "0123456789") || bytes.ContainsAny(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && bytes.ContainsAny(text, "abcdefghijklmnopqrstuvwxyz")
}

func token(least int, extras string) func([]byte) (int, int) {
	return func(text []byte) (int, int) {
		if found := bytes.TrimRight(text[:runOf(text, extras)], "."); len(found) >= least && looksRandom(found[least/2:]) {
			return 0, len(found)
		}
		return 0, 0
	}
}

func awsKeyID(text []byte) (int, int) {
	const length = 20
	if runOf(text, "") == length && !bytes.ContainsAny(text[:length], "abcdefghijklmnopqrstuvwxyz") {
		return 0, length
	}
	return 0, 0
}

func webToken(text []byte) (int, int) {
	if found := bytes.TrimRight(text[:runOf(text, "_-.")], "."); bytes.Contains(found, []byte(".eyJ")) && bytes.Count(found, []byte(".")) == 2 {
		return 0, len(found)
	}
	return 0, 0
}

// privateKey takes a PEM block whole or, if its end was cut off, as far as its lines of base64 go.
func privateKey(text []byte) (int, int) {
	const begin, dashes, leastLine = len("-----BEGIN "), "-----", 40
	text = text[:min(len(text), longestSecret)]
	label, _, _ := bytes.Cut(text[begin:min(len(text), 64)], []byte(dashes))
	if !bytes.Contains(label, []byte("PRIVATE KEY")) {
		return 0, 0
	}
	end, footer := 0, []byte("-----END "+string(label)+dashes)
	for at, gap := begin+len(label), 0; at < len(text) && text[at] != '"' && gap < 200; {
		switch n := runOf(text[at:], "+/="); {
		case bytes.HasPrefix(text[at:], footer) && end > 0:
			return 0, at + len(footer)
		case text[at] == '\\':
			at += 2
		case n >= leastLine:
			at, end, gap = at+n, at+n, 0
		case n > 0 && end > 0 && gap == 0: // the last line is short
			at, end, gap = at+n, at+n, 1
		default:
			at, gap = at+max(n, 1), gap+max(n, 1)
		}
	}
	return 0, end
}

// assigned reads the value after a label such as AWS_SECRET_ACCESS_KEY, as a shell, an INI file, YAML or JSON gives it.
func assigned(text []byte) (int, int) {
	const least = 16
	at := runOf(text[:min(len(text), 40)], "_")
	gap := gapAtStart(text[at:min(len(text), at+24)])
	if !bytes.ContainsAny(gap, ":=") && string(gap) != " " || bytes.HasSuffix(gap, []byte(`\`)) { // which starts a line break
		return 0, 0
	}
	from := at + len(gap)
	value := bytes.TrimRight(text[from:from+runOf(text[from:], "+/=_-.~")], ".")
	if len(value) < least || value[0] == '.' || !bytes.ContainsAny(value, "0123456789") || !bytes.ContainsFunc(value, func(r rune) bool { return r > '9' }) {
		return 0, 0
	}
	if bytes.HasPrefix(text[from+len(value):], []byte("(")) { // a call in code
		return 0, 0
	}
	return from, from + len(value)
}

// gapAtStart returns the quotes, signs, spaces and tabs that text starts with.
func gapAtStart(text []byte) []byte {
	n := 0
	for n < len(text) && (strings.IndexByte(`\"' :=`, text[n]) >= 0 || n > 0 && string(text[n-1:n+1]) == `\t`) {
		n++
	}
	return text[:n]
}

func bearer(text []byte) (int, int) {
	const label = len("Bearer ")
	_, n := token(24, "+/=_-.~")(text[label:])
	return label, label + n
}

func urlPassword(text []byte) (int, int) {
	const least, legal = 6, "-._~%!$&*+="
	colon := len("://") + runOf(text[len("://"):], legal)
	if colon == len(text) || text[colon] != ':' {
		return 0, 0
	}
	if end := colon + 1 + runOf(text[colon+1:], legal); end < len(text) && text[end] == '@' && end-colon > least && text[colon+1] != '$' && looksRandom(text[colon+1:end]) {
		return colon + 1, end
	}
	return 0, 0
}
