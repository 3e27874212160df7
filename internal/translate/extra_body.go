package translate

import "proxyd/internal/rawjson"

// withExtraBody returns the body with the seat's extra_body merged in.
func (j *Job) withExtraBody(body []byte) [][]byte {
	root, err := new(rawjson.Doc).Parse(body)
	extra, extraErr := new(rawjson.Doc).Parse(j.Fit.ExtraBody)
	if err != nil || extraErr != nil { // a translation can nest deeper than the reader goes
		j.Fit.Dropped.Add("extra_body")
		return [][]byte{body}
	}
	edit := rawjson.NewSplice(root)
	merge(&edit, root, extra)
	return edit.Pieces()
}

// merge follows JSON Merge Patch: objects merge, null removes, and anything else replaces.
func merge(edit *rawjson.Splice, object, patch rawjson.Value) {
	for key, value := range patch.Members() {
		switch old := object.Lookup(key.String()); {
		case !value.IsSet():
			edit.Remove(old)
		case value.Kind() == rawjson.Object && old.Kind() == rawjson.Object:
			merge(edit, old, value)
		case old.Kind() != rawjson.Absent:
			edit.Replace(old, writeWithoutNulls(new(rawjson.Writer), value).Buf)
		default:
			edit.Append(object, writeWithoutNulls(new(rawjson.Writer).Key(key.String()), value).Buf)
		}
	}
}

func writeWithoutNulls(w *rawjson.Writer, v rawjson.Value) *rawjson.Writer {
	if v.Kind() != rawjson.Object {
		return w.Raw(v.Raw())
	}
	w.Lit(`{`)
	for key, member := range v.Members() {
		if member.IsSet() {
			writeWithoutNulls(w.Key(key.String()), member)
		}
	}
	return w.Lit(`}`)
}
