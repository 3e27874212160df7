package schema

import "proxyd/internal/rawjson"

// Mend takes arguments that break their schema. It respells each string that stands for a value of
// another type, and leaves out each null that is not wanted. It reports whether the result fits.
func (c *Cache) Mend(schema string, arguments []byte) ([]byte, bool) {
	root, err := new(rawjson.Doc).Parse(arguments)
	if err != nil {
		return nil, false
	}
	splice := rawjson.NewSplice(root)
	if !respell(&splice, root, TypesOf(schema)) {
		return nil, false
	}
	mended := splice.AppendTo(nil)
	fits, _ := c.check(schema, mended)
	return mended, fits
}

// respell reports whether it has changed anything.
func respell(splice *rawjson.Splice, v rawjson.Value, t Types) (changed bool) {
	if len(t.schemas) == 0 {
		return false
	}
	switch v.Kind() {
	case rawjson.String:
		if value := t.spelled(v.Word()); value.IsSet() {
			splice.Replace(v, value.Raw())
			return true
		}
	case rawjson.Array:
		inner := t.item()
		for item := range v.Items() {
			changed = respell(splice, item, inner) || changed
		}
	case rawjson.Object:
		for key, member := range v.Members() {
			inner := t.member(key.String())
			if wanted := inner.wanted(); member.Kind() == rawjson.Null && wanted != 0 && !wanted.has(rawjson.Null) {
				splice.Remove(member) // if it is required, the result does not fit
				changed = true
			}
			changed = respell(splice, member, inner) || changed
		}
	}
	return changed
}
