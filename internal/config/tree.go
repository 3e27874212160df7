package config

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// node is a YAML value with anchors and merges resolved. A scalar keeps the text that was written,
// so the key decides its type: a model named 4.10 is not the number 4.1.
type node struct {
	kind    nodeKind
	line    int
	text    string
	plain   bool // the scalar has no quotes, so where no key gives its type, its text does
	items   []*node
	members []member
}

type nodeKind int

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

type member struct {
	key   string
	line  int
	value *node
}

// parseTree reads the one document in text. It returns nil if the YAML itself is at fault.
func (l *loader) parseTree(text string) *node {
	text = regexp.MustCompile(`(?m)^[ \t]+$`).ReplaceAllString(text, "") // the lexer takes a tab on a blank line for indentation
	tokens := lexer.Tokenize(text)
	if !l.checkKeys(tokens) || !l.checkNesting(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		l.syntaxError(err, text)
		return nil
	}
	root := &node{}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if root.kind != nullNode {
			l.fail(lineOf(doc.Body), "a second YAML document starts here: remove the --- above it")
			break
		}
		root = l.tree(doc.Body)
	}
	return root
}

func lineOf(n ast.Node) int {
	if t := n.GetToken(); t != nil && t.Position != nil {
		return max(t.Position.Line, 1)
	}
	return 1
}

func (l *loader) tree(n ast.Node) *node {
	if n == nil {
		return &node{}
	}
	out := &node{line: lineOf(n)}
	switch n := n.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		out.kind, out.members = mapNode, l.members(n.Values)
	case *ast.MappingValueNode:
		out.kind, out.members = mapNode, l.members([]*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		out.kind = listNode
		for _, item := range n.Values {
			out.items = append(out.items, l.tree(item))
		}
	case *ast.AnchorNode:
		out = l.tree(n.Value)
		l.anchors[n.Name.GetToken().Value] = out
	case *ast.AliasNode:
		if anchored, ok := l.anchors[n.Value.GetToken().Value]; ok {
			return anchored
		}
		l.fail(out.line, "no anchor of this name comes before it (%s)", quoteStars)
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			l.fail(out.line, "YAML tags are not supported: a value that starts with ! needs quotes")
		}
		*out = *l.tree(n.Value)
		out.plain = out.plain && n.Start.Value != "!!str"
	case *ast.MappingKeyNode:
		return l.tree(n.Value)
	case *ast.LiteralNode:
		out.kind, out.text = scalarNode, n.Value.Value
	default:
		t := n.GetToken()
		out.kind, out.text, out.plain = scalarNode, t.Value, t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	}
	return out
}

// members lists a mapping's own keys, then those that << brings in and it does not override.
func (l *loader) members(pairs []*ast.MappingValueNode) []member {
	var own []member
	var merged []*node
	lines := make(map[string]int, len(pairs))
	for _, pair := range pairs {
		key, value := l.tree(pair.Key), l.tree(pair.Value)
		switch first, repeated := lines[key.text]; {
		case pair.Key.IsMergeKey() && value.kind == listNode:
			merged = append(merged, value.items...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case key.kind != scalarNode:
			l.fail(key.line, "a key must be text")
		case repeated:
			l.fail(key.line, "%s is given twice, first on line %d", quote(key.text), first)
		default:
			lines[key.text] = key.line
			own = append(own, member{key.text, key.line, value})
		}
	}
	for _, from := range merged {
		if from.kind != mapNode {
			l.fail(from.line, "<< merges only mappings")
		}
		for _, m := range from.members {
			if !l.countValue() {
				return own
			}
			if _, overridden := lines[m.key]; !overridden {
				lines[m.key] = m.line
				own = append(own, m)
			}
		}
	}
	return own
}
