// Package ptxscan reads from PTX what the driver does not tell: the group shape
// that a kernel requires, whether it may print, and a bound on how long a launch runs.
//
// It reports no errors, so its answers hold only for text that the driver accepts.
// What it does not understand has no bound.
package ptxscan

import (
	"bytes"
	"strconv"
)

// Kernel is an entry point. The zero value is one of which nothing is known.
type Kernel struct {
	// Leaf says that it calls nothing.
	Leaf bool
	// RequiredGroup is its .reqntid, or zeros.
	RequiredGroup [3]uint32

	params []string
	body   []byte
}

// Scan adds a source's kernels to a map, by name.
func Scan(source []byte, kernels map[string]Kernel) {
	source, _, _ = bytes.Cut(source, []byte{0})
	tokens := tokenizer{source}
	for token := tokens.next(); token != nil; token = tokens.next() {
		if !bytes.HasSuffix(token, []byte(".entry")) {
			continue
		}
		name := string(tokens.next())
		var k Kernel
		if !k.scanHeader(&tokens) {
			continue
		}
		k.scanBody(&tokens)
		if _, repeated := kernels[name]; repeated {
			// The linker chose one of several weak definitions.
			k.Leaf, k.body = false, nil
		}
		kernels[name] = k
	}
}

// scanHeader reads up to the body, and reports false if there is none.
func (k *Kernel) scanHeader(tokens *tokenizer) bool {
	inList := false
	for token := string(tokens.next()); token != "{"; {
		switch {
		case token == "" || token == ";":
			return false
		case token == ".reqntid":
			k.RequiredGroup = [3]uint32{1, 1, 1}
			for i := range k.RequiredGroup {
				size, _ := strconv.ParseUint(string(tokens.next()), 0, 32)
				k.RequiredGroup[i] = uint32(size)
				if token = string(tokens.next()); token != "," {
					break
				}
			}
			continue
		case token == "(" || token == ")":
			inList = token == "("
		case inList && isName(token):
			k.params = append(k.params, token)
		}
		token = string(tokens.next())
	}
	return true
}

func (k *Kernel) scanBody(tokens *tokenizer) {
	start := tokens.rest
	k.Leaf = true
	for depth := 1; depth > 0; {
		switch token := tokens.next(); {
		case token == nil:
			return
		case token[0] == '{':
			depth++
		case token[0] == '}':
			depth--
		case string(token) == "call" || bytes.HasPrefix(token, []byte("call.")):
			k.Leaf = false
		}
	}
	k.body = start[:len(start)-len(tokens.rest)]
}

// isName reports whether a token names a register, a variable or a label.
func isName(token string) bool {
	return isWordByte[token[0]] && token[0] != '.' && (token[0] < '0' || token[0] > '9')
}
