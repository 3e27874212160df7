package markup

import "strings"

// closer watches a text, as it comes, for the closing tag of reasoning that the prompt opened. Only the first tag of any kind can be that.
type closer struct {
	partial   []byte // what may be the start of a tag
	previous  byte   // the one before that
	sawAnyTag bool
}

// find returns how much of the text there is up to the end of such a tag, or 0.
func (c *closer) find(text []byte) int {
	for i := 0; i < len(text) && !c.sawAnyTag; i++ {
		b := text[i]
		if len(c.partial) == 0 && b != '<' && b != '[' && b != "◁"[0] {
			c.previous = b
			continue
		}
		c.partial = append(c.partial, b)
		m, closes := c.match()
		if m == no && len(c.partial) > 1 {
			i-- // this byte may start another
			c.partial = c.partial[:len(c.partial)-1]
		}
		if m == no {
			c.previous, c.partial = c.partial[len(c.partial)-1], c.partial[:0]
		}
		if c.sawAnyTag = m == yes; closes && !strings.ContainsRune(beforeMention+"`", rune(c.previous)) {
			return i + 1
		}
	}
	return 0
}

func (c *closer) match() (best match, closes bool) {
	for i := range reasoningTags {
		if tags := &reasoningTags[i]; tags.Prefilled {
			_, opening := cutLead(c.partial, tags.Open)
			_, closing := cutLead(c.partial, tags.Close)
			best, closes = max(best, opening, closing), closes || closing == yes
		}
	}
	return best, closes
}
