package gemini

import (
	"bytes"
	"iter"
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Google reads requests as protocol buffers in JSON, which allows several forms of the same thing.

// field returns the member that has either spelling of a key.
func field(object rawjson.Value, camel, snake string) rawjson.Value {
	if v := object.Get(camel); v.Kind() != rawjson.Absent {
		return v
	}
	return object.Get(snake)
}

// list yields a repeated field's items. A lone value stands for a list of one.
func list(v rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if v.IsSet() && v.Kind() != rawjson.Array {
			yield(v)
			return
		}
		for item := range v.Items() {
			if !yield(item) {
				return
			}
		}
	}
}

// count is the number of items that list yields.
func count(v rawjson.Value) int {
	if v.IsSet() && v.Kind() != rawjson.Array {
		return 1
	}
	return v.Len()
}

// number returns a number, which may be given in quotes, or the absent Value.
func number(v rawjson.Value) rawjson.Value {
	if v.Kind() == rawjson.String {
		v, _ = new(rawjson.Doc).Parse(v.Word()) // other text gives the absent Value
	}
	if v.Kind() != rawjson.Number {
		return rawjson.Value{}
	}
	return v
}

// enum returns the one of names that v gives, in any letter case or by its index, or "".
func enum(v rawjson.Value, names ...string) string {
	word := v.Word()
	for i, name := range names {
		if bytes.EqualFold(word, []byte(name)) || string(v.Raw()) == strconv.Itoa(i) {
			return name
		}
	}
	return ""
}

// paramKeys returns the two spellings of a parameter in generationConfig.
func paramKeys(p llm.Param) (camel, snake string) {
	return [llm.NumParams]string{"temperature", "topP", "topK", "seed", "presencePenalty", "frequencyPenalty"}[p], p.String()
}

func isModel(content rawjson.Value) bool {
	role := content.Get("role").Word()
	return bytes.EqualFold(role, []byte("model")) || string(role) == "assistant"
}

// dataKey returns the first key of a part that is not text or a remark on it, or nil.
func dataKey(part rawjson.Value) rawjson.Str {
	for key, value := range part.Members() {
		switch string(key.Bytes()) {
		case "text", "thought", "thoughtSignature", "thought_signature", "partMetadata", "part_metadata":
		default:
			if value.IsSet() {
				return key
			}
		}
	}
	return nil
}
