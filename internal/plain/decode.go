package plain

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode undoes a byte order mark, and the encoding that it announces.
func Decode(text []byte) []byte {
	if len(text) == 0 || text[0] < 0x80 {
		return text
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces what it cannot decode
	return decoded
}
