package ptxscan

import "bytes"

// tokenizer splits PTX into words and single marks, leaving out comments and strings.
type tokenizer struct{ rest []byte }

func (t *tokenizer) skipLine() { _, t.rest, _ = bytes.Cut(t.rest, []byte("\n")) }

// next gives nil at the end.
func (t *tokenizer) next() []byte {
	for rest := t.rest; len(rest) > 0; {
		switch first := rest[0]; {
		case first <= ' ':
			rest = rest[1:]
		case first == '"':
			_, rest, _ = bytes.Cut(rest[1:], []byte(`"`))
		case first == '/' && bytes.HasPrefix(rest, []byte("//")):
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		case first == '/' && bytes.HasPrefix(rest, []byte("/*")):
			_, rest, _ = bytes.Cut(rest[2:], []byte("*/"))
		default:
			n := 1
			for isWordByte[first] && n < len(rest) && isWordByte[rest[n]] {
				n++
			}
			t.rest = rest[n:]
			return rest[:n]
		}
	}
	t.rest = nil
	return nil
}

var isWordByte = func() (table [256]bool) {
	for c := range table {
		table[c] = 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '%' || c == '.'
	}
	return table
}()
