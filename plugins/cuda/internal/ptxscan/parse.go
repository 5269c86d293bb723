package ptxscan

import (
	"slices"
	"strings"
)

// statement is an instruction as written.
type statement struct {
	guard   string
	negated bool
	// opcode is split at its dots.
	opcode []string
	// operands has the tokens of each.
	operands [][]string
}

// destinations names the registers that the instruction may write.
func (s *statement) destinations() []string {
	if len(s.operands) == 0 || s.opcode[0] == "bra" || slices.Contains(s.operands[0], "[") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.operands[0]), func(token string) bool { return !isName(token) })
}

// unbounded has the instructions that may wait, move any amount of data, or go where a scan cannot follow.
var unbounded = []string{"brx", "call", "nanosleep", "mbarrier", "griddepcontrol", "cp", "tcgen05", "setmaxnreg"}

// parse gives a body's instructions, and the index of the one after each label.
// It fails if there is no bound to be had.
func parse(body []byte) (statements []statement, labels map[string]int, ok bool) {
	tokens := tokenizer{body}
	labels = map[string]int{}
	var words []string
	for token := tokens.next(); token != nil; token = tokens.next() {
		word := string(token)
		switch {
		case len(words) == 0 && (word == "{" || word == "}" || word == ";"):
		case len(words) == 0 && word == ".loc":
			tokens.skipLine()
		case len(words) == 1 && word == ":" && !strings.Contains(words[0], "."):
			if _, repeated := labels[words[0]]; repeated {
				return nil, nil, false
			}
			labels[words[0]], words = len(statements), nil
		case word != ";":
			words = append(words, word)
		case words[0][0] == '.':
			words = nil
		default:
			s := newStatement(words)
			if len(statements) == maxStatements || slices.Contains(unbounded, s.opcode[0]) {
				return nil, nil, false
			}
			statements, words = append(statements, s), nil
		}
	}
	return statements, labels, body != nil
}

func newStatement(words []string) (s statement) {
	take := func() (word string) {
		if len(words) > 0 {
			word, words = words[0], words[1:]
		}
		return word
	}
	opcode := take()
	if opcode == "@" {
		if s.guard = take(); s.guard == "!" {
			s.guard, s.negated = take(), true
		}
		opcode = take()
	}
	// A qualifier such as .shared::cta was split, and so is an opcode with spaces in it.
	for len(words) > 0 && (words[0] == ":" || words[0][0] == '.' || strings.HasSuffix(opcode, ":")) {
		opcode += take()
	}
	s.opcode = strings.Split(opcode, ".")
	depth, start := 0, 0
	for i, word := range words {
		switch word {
		case "{", "[", "(":
			depth++
		case "}", "]", ")":
			depth--
		case ",":
			if depth == 0 {
				s.operands, start = append(s.operands, words[start:i]), i+1
			}
		}
	}
	if len(words) > 0 {
		s.operands = append(s.operands, words[start:])
	}
	return s
}
