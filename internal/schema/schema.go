// Package schema checks JSON against the schemas that callers send. It trusts neither: a schema can
// fetch nothing, and one that would cost too much to compile or to apply checks nothing.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"regexp/syntax"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// MaxBytes is the size of the largest schema that is used.
const MaxBytes = 256 << 10

const (
	maxValues       = 4096 // in a schema, keys and brackets included
	maxDepth        = 64
	maxPathBytes    = 1 << 20
	maxInstructions = 1 << 16 // of all a schema's patterns
	cacheBytes      = 32 << 20

	maxInstanceBytes, maxInstanceValues = 4 << 20, 1 << 16

	largeSchema, largeInstance, largeWork = 2 << 10, 32 << 10, maxWork / 64
)

// Cache keeps compiled schemas, up to a bound on their memory. The zero Cache is ready, and is safe for concurrent use.
type Cache struct {
	mu       sync.Mutex
	compiled map[string]compiled
	bytes    int

	// One large job runs at a time, so that many requests together take no more memory than one.
	compiling, decoding, validating sync.Mutex
}

type compiled struct {
	schema *jsonschema.Schema // nil if it checks nothing
	bytes  int                // an estimate
}

// Breaks reports whether the value, which is valid JSON, is known to break the schema.
func (c *Cache) Breaks(schema string, value []byte) bool {
	fits, known := c.check(schema, value)
	return known && !fits
}

func (c *Cache) check(schema string, value []byte) (fits, known bool) {
	s := c.get(schema)
	if s == nil || len(value) > maxInstanceBytes {
		return false, false
	}
	if len(value) > largeInstance {
		c.decoding.Lock()
		defer c.decoding.Unlock()
	}
	decoded, ok := decode(value, maxInstanceValues)
	if !ok {
		return false, false
	}
	switch work := workOf(s, decoded); {
	case work >= maxWork:
		return false, false
	case work > largeWork:
		c.validating.Lock()
		defer c.validating.Unlock()
	}
	return s.Validate(decoded) == nil, true
}

func (c *Cache) get(schema string) *jsonschema.Schema {
	if schema == "" || len(schema) > MaxBytes {
		return nil
	}
	c.mu.Lock()
	entry, found := c.compiled[schema]
	c.mu.Unlock()
	if found {
		return entry.schema
	}
	if len(schema) > largeSchema {
		c.compiling.Lock()
		defer c.compiling.Unlock()
	}
	entry = compile([]byte(schema))
	c.put(schema, entry)
	return entry.schema
}

func (c *Cache) put(schema string, entry compiled) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.compiled == nil {
		c.compiled = map[string]compiled{}
	}
	for key, old := range c.compiled { // in a random order
		if c.bytes+entry.bytes <= cacheBytes {
			break
		}
		c.bytes -= old.bytes
		delete(c.compiled, key)
	}
	c.bytes += entry.bytes - c.compiled[schema].bytes
	c.compiled[schema] = entry
}

func compile(text []byte) compiled {
	const location, bytesPerByte, bytesPerInstruction, overhead = "urn:proxyd:schema", 64, 64, 256
	useless := compiled{bytes: len(text) + overhead}
	decoded, ok := decode(text, maxValues)
	if !ok || pathBytes(decoded, 0) > maxPathBytes {
		return useless
	}
	var p patterns
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(p.compile)
	if compiler.AddResource(location, decoded) != nil {
		return useless
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		return useless
	}
	return compiled{schema, len(text)*bytesPerByte + p.instructions*bytesPerInstruction + overhead}
}

// decode decodes a JSON text, unless it is too large or deep, or holds a number that is costly as an exact fraction.
func decode(text []byte, mostValues int) (any, bool) {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for depth := 0; mostValues > 0 && depth <= maxDepth; mostValues-- {
		token, err := tokens.Token()
		if err != nil {
			decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
			return decoded, err == nil
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if number, ok := token.(json.Number); ok && costlyNumber.MatchString(string(number)) {
			break
		}
	}
	return nil, false
}

var costlyNumber = regexp.MustCompile(`\d{64}|[eE][+-]?\d{4}`)

// pathBytes adds up the lengths of the paths to all of a schema's values, of which the compiler keeps copies.
func pathBytes(v any, path int) int {
	sum := path
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			sum += pathBytes(member, path+len(key)+1)
		}
	case []any:
		for _, item := range v {
			sum += pathBytes(item, path+len("/0"))
		}
	}
	return sum
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself")
}

// patterns compiles the regular expressions of one schema, up to a bound on their size.
type patterns struct{ instructions int }

// pattern knows what it costs to match a byte.
type pattern struct {
	*regexp.Regexp
	instructions int
}

func (p *patterns) compile(text string) (jsonschema.Regexp, error) {
	const longest = 4096
	tooLarge := errors.New("the patterns are too large")
	if len(text) > longest || p.instructions > maxInstructions {
		return nil, tooLarge
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := instructions(parsed)
	if p.instructions += size; p.instructions > maxInstructions {
		return nil, tooLarge
	}
	re, err := regexp.Compile(text)
	return &pattern{re, size}, err
}

// instructions estimates the size of a pattern's program without building it. Go's parser keeps the product of nested repeats small.
func instructions(re *syntax.Regexp) int {
	n := 1 + len(re.Rune)
	for _, sub := range re.Sub {
		n += instructions(sub)
	}
	return n * max(1, re.Min, re.Max)
}
