package rawjson

import "fmt"

// failed is what each scan function returns, in place of the offset after its token, once d.err is set.
const failed = -1

func (d *Doc) fail(at int, problem string) int {
	if at >= len(d.src) {
		at, problem = len(d.src), "unexpected end of JSON"
	}
	d.err = &SyntaxError{Offset: at, Problem: problem}
	return failed
}

func (d *Doc) byteAt(i int) byte {
	if i < len(d.src) {
		return d.src[i]
	}
	return 0
}

func (d *Doc) scanValue(start, depth int) int {
	self := len(d.tape)
	if self == cap(d.tape) && !d.grow(start) {
		return failed
	}
	d.tape = append(d.tape, node{})
	var end int
	switch c := d.byteAt(start); c {
	case '"':
		end = d.scanString(start)
	case '{', '[':
		switch {
		case depth == MaxDepth:
			end = d.fail(start, fmt.Sprintf("JSON nested more than %d deep", MaxDepth))
		case c == '{':
			end = d.scanObject(start, depth+1)
		default:
			end = d.scanArray(start, depth+1)
		}
	case 't':
		end = d.scanWord(start, "true")
	case 'f':
		end = d.scanWord(start, "false")
	case 'n':
		end = d.scanWord(start, "null")
	default:
		end = d.scanNumber(start)
	}
	d.tape[self] = node{int32(start), int32(end), int32(len(d.tape))}
	return end
}

func (d *Doc) scanObject(start, depth int) int {
	firstKey := len(d.tape)
	i := skipSpace(d.src, start+1)
	if d.byteAt(i) == '}' {
		return i + 1
	}
	for {
		if i = d.scanKey(i); i == failed {
			return failed
		}
		if i = d.scanValue(i, depth); i == failed {
			return failed
		}
		switch i = skipSpace(d.src, i); d.byteAt(i) {
		case ',':
			i = skipSpace(d.src, i+1)
		case '}':
			if d.strict && !d.keysAreUnique(firstKey) {
				return failed
			}
			return i + 1
		default:
			return d.fail(i, "expected a comma or the end of the object")
		}
	}
}

// scanKey returns the offset of the member's value.
func (d *Doc) scanKey(start int) int {
	if d.byteAt(start) != '"' {
		return d.fail(start, "expected a quoted key")
	}
	end := d.scanString(start)
	if end == failed || len(d.tape) == cap(d.tape) && !d.grow(start) {
		return failed
	}
	d.tape = append(d.tape, node{int32(start), int32(end), int32(len(d.tape) + 1)})
	if end = skipSpace(d.src, end); d.byteAt(end) != ':' {
		return d.fail(end, "expected a colon")
	}
	return skipSpace(d.src, end+1)
}

// scanArray indexes only the first of a run of numbers: vectors and token lists are huge, and never read.
func (d *Doc) scanArray(start, depth int) int {
	i := skipSpace(d.src, start+1)
	if d.byteAt(i) == ']' {
		return i + 1
	}
	for afterNumber := false; ; {
		number := kindOf(d.byteAt(i)) == Number
		switch {
		case number && afterNumber:
			i = d.scanNumber(i)
		case d.isRemembered(depth) && d.byteAt(i) == '{':
			i = d.scanRun(i)
		default:
			i = d.scanValue(i, depth)
		}
		if i == failed {
			return failed
		}
		switch i = skipSpace(d.src, i); d.byteAt(i) {
		case ',':
			i, afterNumber = skipSpace(d.src, i+1), number
		case ']':
			return i + 1
		default:
			return d.fail(i, "expected a comma or the end of the array")
		}
	}
}

func (d *Doc) scanWord(start int, word string) int {
	if end := start + len(word); end <= len(d.src) && string(d.src[start:end]) == word {
		return end
	}
	return d.fail(start, "expected a JSON value")
}

func (d *Doc) scanNumber(i int) int {
	if d.byteAt(i) == '-' {
		i++
	}
	if d.byteAt(i) == '0' {
		i++
	} else if i = d.scanDigits(i, "expected a JSON value"); i == failed {
		return failed
	}
	if d.byteAt(i) == '.' {
		if i = d.scanDigits(i+1, "expected a digit"); i == failed {
			return failed
		}
	}
	if c := d.byteAt(i); c != 'e' && c != 'E' {
		return i
	}
	if c := d.byteAt(i + 1); c == '+' || c == '-' {
		i++
	}
	return d.scanDigits(i+1, "expected a digit")
}

func (d *Doc) scanDigits(start int, problem string) int {
	i := start
	for d.byteAt(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return d.fail(i, problem)
	}
	return i
}

func skipSpace(src []byte, i int) int {
	for i < len(src) && isSpace(src[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }
