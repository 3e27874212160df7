package journal

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/route"
)

// fill gives every field that JSON carries a value of its own.
func fill(t *testing.T, v reflect.Value, n *int64) {
	*n++
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1_800_000_000+*n, *n)))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				fill(t, value, n)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), n)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), n)
		fill(t, v.Index(1), n)
	case kind == reflect.String:
		v.SetString(fmt.Sprintf("\"\\\x1b\n😀%d, ", *n))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(*n)
	case v.CanFloat():
		v.SetFloat(float64(*n) / 7)
	default:
		t.Fatalf("cannot fill a %s", v.Type())
	}
}

func TestARowKeepsEveryFieldButWhatASeatSaid(t *testing.T) {
	var n int64
	want := []*route.Record{{}, {}}
	for _, rec := range want {
		fill(t, reflect.ValueOf(rec).Elem(), &n)
	}
	want[0].Rungs[1].Said = "the prompt's own words"
	row := must(encode(want))
	if bytes.Contains(row, []byte("own words")) || want[0].Rungs[1].Said == "" {
		t.Error("a seat's words were stored, or taken from the caller's record")
	}
	for _, rec := range want {
		rec.Rungs[0].Said, rec.Rungs[1].Said = "", ""
	}
	if diff := cmp.Diff(want, must(decode(row))); diff != "" {
		t.Error(diff)
	}
}

func TestOddValuesSpoilOnlyThemselves(t *testing.T) {
	rec := diverted(1)
	rec.Requested, rec.Rungs[0].Until = "cut\xe2\x82", time.Unix(1<<40, 0)
	got := must(decode(must(encode([]*route.Record{rec}))))[0]
	if got.ID != rec.ID || got.Requested[:6] != "cut\ufffd" || !got.Rungs[0].Until.IsZero() || rec.Rungs[0].Until.IsZero() {
		t.Errorf("got %+v", got)
	}
}
