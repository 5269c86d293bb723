package ptxscan

import "bytes"

// tokenizer splits PTX into words and single marks, leaving out comments and strings.
type tokenizer struct{ rest []byte }

func (t *tokenizer) skipLine() { _, t.rest, _ = bytes.Cut(t.rest, []byte("\n")) }

// next gives nil at the end.
func (t *tokenizer) next() []byte {
	for len(t.rest) > 0 {
		switch first := t.rest[0]; {
		case first <= ' ':
			t.rest = t.rest[1:]
		case first == '"':
			_, t.rest, _ = bytes.Cut(t.rest[1:], []byte(`"`))
		case bytes.HasPrefix(t.rest, []byte("//")):
			t.skipLine()
		case bytes.HasPrefix(t.rest, []byte("/*")):
			_, t.rest, _ = bytes.Cut(t.rest[2:], []byte("*/"))
		default:
			n := 1
			for isWordByte(first) && n < len(t.rest) && isWordByte(t.rest[n]) {
				n++
			}
			token := t.rest[:n]
			t.rest = t.rest[n:]
			return token
		}
	}
	return nil
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '%' || c == '.'
}
