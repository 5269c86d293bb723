package tomlfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pihost/pihost/internal/suggest"
)

// explain puts the library's error, from decoding into a value, in terms of the file rather than of Go.
func explain(err error, into any) error {
	cause, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := cause.Position()
	path := cause.Key()
	key := strings.Join(path, ".")
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		known := keysAt(reflect.TypeOf(into), path[:len(path)-1])
		advice := suggest.Closest(path[len(path)-1], slices.Values(known), "the keys here are "+strings.Join(known, ", "))
		return fmt.Errorf("line %d: unknown key %q: %s", line, key, advice)
	}
	message := strings.TrimPrefix(cause.Error(), "toml: ")
	if mismatch, ok := strings.CutPrefix(message, "cannot decode TOML "); ok {
		found, _, _ := strings.Cut(mismatch, " into ")
		goType := mismatch[strings.LastIndexByte(mismatch, ' ')+1:]
		return fmt.Errorf("line %d: %s takes %s, not this %s", line, key, describeType(goType), found)
	}
	// The library takes a bare word for the start of true, false, inf or nan.
	if strings.HasPrefix(message, "expected keyword") || strings.HasSuffix(message, "at start of value") {
		message = `this is not a value: put text in straight quotes, as in "text"`
	}
	return fmt.Errorf("line %d: %s", line, message)
}

// keysAt lists the keys of the table at path. A part of it that names no table is passed over.
func keysAt(t reflect.Type, path []string) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if len(path) > 0 && strings.EqualFold(key, path[0]) {
			return keysAt(field.Type, path[1:])
		} else if key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func describeType(goType string) string {
	switch goType = strings.TrimPrefix(goType, "*"); {
	case strings.HasPrefix(goType, "["):
		return "a list in square brackets"
	case strings.HasPrefix(goType, "int"), strings.HasPrefix(goType, "uint"):
		return "a whole number"
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "text in quotes"
	}
	return "another kind of value"
}
