package schema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator cannot be stopped, and references let a small schema take exponential time. So it runs
// only after a walk of every branch that it could take has ended within a budget.
const (
	maxWork       = 1 << 24 // in units of about one byte matched against one instruction
	visitWork     = 128     // of applying one schema to one value, which may also make an error
	compareWork   = 16      // of comparing or looking up one value
	maxApplyDepth = 256     // how deep schemas may apply each other
)

type budget struct{ left int }

// workOf bounds the work of validating a value. It gives up at maxWork.
func workOf(s *jsonschema.Schema, v any) int {
	b := budget{maxWork}
	b.visit(s, v, 0)
	return maxWork - b.left
}

// visit takes a schema in any of the forms that the validator's fields hold.
func (b *budget) visit(schema, v any, depth int) {
	s, _ := schema.(*jsonschema.Schema)
	if s == nil || b.left <= 0 {
		return
	}
	// Where a dynamic reference leads is known only to the validator, and the regex format would compile the answer.
	if depth++; depth > maxApplyDepth || s.DynamicRef != nil || s.RecursiveRef != nil || s.Format != nil && s.Format.Name == "regex" {
		b.left = 0
		return
	}
	b.left -= visitWork + depth + len(s.Required)*compareWork
	if s.Enum != nil {
		b.weigh(s.Enum.Values)
	}
	if s.Const != nil {
		b.weigh(*s.Const)
	}
	for _, list := range [...][]*jsonschema.Schema{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		for _, sub := range list {
			b.visit(sub, v, depth)
		}
	}
	switch v := v.(type) {
	case map[string]any:
		b.object(s, v, depth)
	case []any:
		b.array(s, v, depth)
	case string:
		b.match(s.Pattern, v)
	}
}

func (b *budget) match(re jsonschema.Regexp, text string) {
	if p, ok := re.(*pattern); ok {
		b.left -= min(len(text)+1, maxWork/p.instructions+1) * p.instructions
	}
	b.left -= 1 + len(text)/4 // its length is counted
}

func (b *budget) object(s *jsonschema.Schema, object map[string]any, depth int) {
	for _, sub := range s.DependentSchemas {
		b.visit(sub, object, depth)
	}
	for _, names := range s.DependentRequired {
		b.left -= (1 + len(names)) * compareWork
	}
	for _, sub := range s.Dependencies {
		names, _ := sub.([]string)
		b.left -= (1 + len(names)) * compareWork
		b.visit(sub, object, depth)
	}
	for key, member := range object {
		if b.left -= compareWork + len(key); b.left <= 0 {
			return
		}
		b.visit(s.PropertyNames, key, depth)
		b.visit(s.UnevaluatedProperties, member, depth)
		if sub := s.Properties[key]; sub != nil {
			b.visit(sub, member, depth)
		} else {
			b.visit(s.AdditionalProperties, member, depth)
		}
		for re, sub := range s.PatternProperties {
			b.match(re, key)
			b.visit(sub, member, depth)
		}
	}
}

func (b *budget) array(s *jsonschema.Schema, items []any, depth int) {
	const comparedInPairs = 20 // the validator hashes a longer list
	for i := 0; s.UniqueItems && i < min(len(items), comparedInPairs); i++ {
		b.weigh(items)
	}
	tuple, _ := s.Items.([]*jsonschema.Schema)
	tuple = slices.Concat(tuple, s.PrefixItems)
	for i, item := range items {
		if b.left -= compareWork; b.left <= 0 {
			return
		}
		if i < len(tuple) {
			b.visit(tuple[i], item, depth)
		}
		for _, sub := range [...]any{s.Items, s.Items2020, s.AdditionalItems, s.Contains, s.UnevaluatedItems} {
			b.visit(sub, item, depth)
		}
	}
}

// weigh spends what it costs to compare a value with another.
func (b *budget) weigh(v any) {
	if b.left -= compareWork; b.left <= 0 {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for _, member := range v {
			b.weigh(member)
		}
	case []any:
		for _, item := range v {
			b.weigh(item)
		}
	case string:
		b.left -= len(v) / compareWork
	default:
		b.left -= visitWork // a number is parsed anew each time
	}
}
