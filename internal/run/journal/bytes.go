package journal

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/tillgreen/tillgreen/internal/run/history"
)

// A file's name need not be UTF-8, and JSON must. Each stray byte is stored as the private-use character at this distance from it.
const strayBase = 0x10FF00

func encode(entry history.Entry) ([]byte, error) {
	line, err := json.Marshal(entry)
	// This is how the encoder writes a stray byte.
	if err != nil || !bytes.Contains(line, []byte(`\ufffd`)) {
		return line, err
	}
	return json.Marshal(withStrings(reflect.ValueOf(entry), hideStrays).Interface())
}

func decode(line []byte) (entry history.Entry, err error) {
	// Each of those characters begins so.
	if err := json.Unmarshal(line, &entry); err != nil || !bytes.Contains(line, []byte("\xf4\x8f")) {
		return entry, err
	}
	entry, _ = withStrings(reflect.ValueOf(entry), restoreStrays).Interface().(history.Entry)
	return entry, nil
}

func hideStrays(text string) string {
	var hidden strings.Builder
	for i, r := range text {
		if _, size := utf8.DecodeRuneInString(text[i:]); r == utf8.RuneError && size == 1 {
			r = strayBase + rune(text[i])
		}
		hidden.WriteRune(r)
	}
	return hidden.String()
}

func restoreStrays(text string) string {
	var restored strings.Builder
	for _, r := range text {
		if r >= strayBase+utf8.RuneSelf {
			restored.WriteByte(byte(r - strayBase))
		} else {
			restored.WriteRune(r)
		}
	}
	return restored.String()
}

// withStrings returns a deep copy of a value in which each string that JSON would write is changed.
func withStrings(value reflect.Value, change func(string) string) reflect.Value {
	other := reflect.New(value.Type()).Elem()
	other.Set(value)
	switch kind := value.Kind(); {
	case kind == reflect.String:
		other.SetString(change(value.String()))
	case kind == reflect.Struct:
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				other.Field(i).Set(withStrings(value.Field(i), change))
			}
		}
	case value.IsZero():
	case kind == reflect.Pointer:
		other.Set(withStrings(value.Elem(), change).Addr())
	case kind == reflect.Slice:
		other.Set(reflect.MakeSlice(value.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			other.Index(i).Set(withStrings(value.Index(i), change))
		}
	case kind == reflect.Map:
		other.Set(reflect.MakeMap(value.Type()))
		for key, element := range value.Seq2() {
			other.SetMapIndex(withStrings(key, change), withStrings(element, change))
		}
	}
	return other
}
