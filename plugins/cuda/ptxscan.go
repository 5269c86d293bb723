package cuda

import (
	"bytes"
	"strconv"
)

// kernelTraits is what a kernel's PTX tells and the driver does not.
type kernelTraits struct {
	// bounded says that no thread runs an instruction twice, calls or sleeps.
	bounded bool
	// leaf says that it calls nothing.
	leaf bool
	// length counts the statements.
	length        int
	requiredGroup [3]uint32
}

// scanPTX adds the kernels of a source that the driver has accepted.
func scanPTX(source []byte, kernels map[string]kernelTraits) {
	source, _, _ = bytes.Cut(source, []byte{0})
	tokens := tokenizer{source}
	for token := tokens.next(); token != nil; token = tokens.next() {
		if !bytes.HasSuffix(token, []byte(".entry")) {
			continue
		}
		name := string(tokens.next())
		traits, defined := scanKernel(&tokens)
		if _, repeated := kernels[name]; repeated && defined {
			// The linker chose one of several weak definitions.
			traits.bounded, traits.leaf = false, false
		}
		if defined {
			kernels[name] = traits
		}
	}
}

// scanKernel reads from a kernel's name to its end. A declaration has no body.
func scanKernel(tokens *tokenizer) (traits kernelTraits, defined bool) {
	for token := tokens.next(); string(token) != "{"; {
		switch string(token) {
		case "", ";":
			return traits, false
		case ".reqntid":
			traits.requiredGroup = [3]uint32{1, 1, 1}
			for i := range traits.requiredGroup {
				size, _ := strconv.ParseUint(string(tokens.next()), 0, 32)
				traits.requiredGroup[i] = uint32(size)
				if token = tokens.next(); string(token) != "," {
					break
				}
			}
		default:
			token = tokens.next()
		}
	}

	traits.bounded, traits.leaf = true, true
	labels := map[string]bool{}
	var previous []byte
	branching := false
	for depth := 1; depth > 0; {
		token := tokens.next()
		opcode, _, _ := bytes.Cut(token, []byte("."))
		switch string(opcode) {
		case "{":
			depth++
		case "}":
			depth--
		case ":":
			labels[string(previous)] = true
		case ";":
			traits.length++
			// Every loop has a branch to a label that came before it.
			traits.bounded = traits.bounded && (!branching || !labels[string(previous)])
			branching = false
		case "bra":
			branching = true
		case "call":
			traits.bounded, traits.leaf = false, false
		case "brx", "nanosleep", "mbarrier", "griddepcontrol", "cp", "tcgen05", "setmaxnreg":
			traits.bounded = false
		}
		if token == nil {
			return traits, false
		}
		previous = token
	}
	return traits, true
}

// tokenizer splits PTX into words and single marks, leaving out comments and strings.
type tokenizer struct{ rest []byte }

// next gives nil at the end.
func (t *tokenizer) next() []byte {
	for len(t.rest) > 0 {
		switch first := t.rest[0]; {
		case first <= ' ':
			t.rest = t.rest[1:]
		case first == '"':
			_, t.rest, _ = bytes.Cut(t.rest[1:], []byte(`"`))
		case bytes.HasPrefix(t.rest, []byte("//")):
			_, t.rest, _ = bytes.Cut(t.rest, []byte("\n"))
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
