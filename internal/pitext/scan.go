package pitext

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Error is a mistake in a file.
type Error struct {
	// File is the caller's to fill in.
	File         string
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message), ":")
}

// scanner reads a file line by line, and a line word by word. It reports a
// mistake by panicking with an [*Error], for catch.
type scanner struct {
	rest []byte
	// lines counts those taken from rest. It is ahead of number after a block of text.
	lines, number int
	line          []byte
	at            int
}

func catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case *Error:
		*err = value
	default:
		panic(value)
	}
}

func (s *scanner) fail(at int, format string, args ...any) {
	panic(&Error{Line: max(s.number, 1), Column: utf8.RuneCount(s.line[:at]) + 1, Message: fmt.Sprintf(format, args...)})
}

// rawLine takes one line, whichever way it ends.
func (s *scanner) rawLine() []byte {
	s.lines++
	line := s.rest
	s.rest = nil
	for i, c := range line {
		if c == '\n' || c == '\r' {
			line, s.rest = line[:i], line[i+1:]
			if c == '\r' {
				s.rest = bytes.TrimPrefix(s.rest, []byte("\n"))
			}
			break
		}
	}
	return line
}

// nextLine moves to the next line that is not blank, a comment or a Markdown fence.
func (s *scanner) nextLine() bool {
	for len(s.rest) > 0 {
		s.line, s.at = s.rawLine(), 0
		s.number = s.lines
		if !s.atEnd() && !s.sees("```") && !s.sees("~~~") {
			return true
		}
	}
	return false
}

// next skips spaces and returns where the next word starts.
func (s *scanner) next() int {
	for s.at < len(s.line) {
		r, size := rune(s.line[s.at]), 1
		if r > ' ' && r < utf8.RuneSelf {
			break
		} else if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(s.line[s.at:])
		}
		if !unicode.IsSpace(r) {
			break
		}
		s.at += size
	}
	return s.at
}

func (s *scanner) peek() byte {
	if s.next() == len(s.line) {
		return 0
	}
	return s.line[s.at]
}

func (s *scanner) sees(mark string) bool {
	rest := s.line[s.next():]
	return len(rest) >= len(mark) && string(rest[:len(mark)]) == mark
}

func (s *scanner) takes(mark string) bool {
	seen := s.sees(mark)
	if seen {
		s.at += len(mark)
	}
	return seen
}

func (s *scanner) atEnd() bool { return s.next() == len(s.line) || s.sees("#") || s.sees("//") }

// finishLine returns the comment that ends the line.
func (s *scanner) finishLine() string {
	if s.takes(";"); !s.atEnd() {
		s.expected("the end of the line")
	}
	_ = s.takes("#") || s.takes("//")
	return string(bytes.TrimSpace(s.line[s.at:]))
}

func (s *scanner) need(mark string) {
	if !s.takes(mark) {
		s.expected("`" + mark + "`")
	}
}

func (s *scanner) expected(what string) {
	at := s.next()
	found := "the end of the line"
	if !s.atEnd() {
		word := s.word()
		if len(word) == 0 {
			_, size := utf8.DecodeRune(s.line[at:])
			word = s.line[at : at+size]
		}
		found = quoted(word)
	}
	s.fail(at, "expected %s, and found %s", what, found)
}

// quoted shows a word of the file in a message.
func quoted[T string | []byte](word T) string { return fmt.Sprintf("%.60q", word) }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// word takes a run of letters and digits, which may be empty.
func (s *scanner) word() []byte {
	start := s.next()
	for s.at < len(s.line) && (isLetter(s.line[s.at]) || isDigit(s.line[s.at])) {
		s.at++
	}
	return s.line[start:s.at]
}

// peekWord returns the next word and the mark after it, and takes neither.
func (s *scanner) peekWord() (word []byte, after byte) {
	start := s.next()
	word, after = s.word(), s.peek()
	s.at = start
	return word, after
}

// takesWord takes the given word if it is next.
func (s *scanner) takesWord(word string) bool {
	start := s.next()
	if string(s.word()) == word {
		return true
	}
	s.at = start
	return false
}

// items calls item for each entry of a list, up to its closing mark.
func (s *scanner) items(closing string, item func()) {
	for !s.takes(closing) {
		if s.atEnd() {
			s.expected("`" + closing + "`")
		}
		item()
		if !s.takes(",") && !s.sees(closing) {
			s.expected("`,` or `" + closing + "`")
		}
	}
}

// suggest names the candidate that is most like word, or else gives the fallback.
func suggest[T string | []byte](word T, candidates iter.Seq[string], fallback string) string {
	const longest = 64
	typed := strings.ToLower(string(word[:min(len(word), longest)]))
	best, least := "", 2*(len(typed)/3+1)+1
	for candidate := range candidates {
		lower := strings.ToLower(candidate[:min(len(candidate), longest)])
		distance := 2 * levenshtein.ComputeDistance(typed, lower)
		if len(typed) > 3 && strings.Contains(lower, typed) {
			distance = min(distance, 3)
		}
		if distance < least || distance == least && best != "" && (len(candidate) < len(best) || len(candidate) == len(best) && candidate < best) {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return fallback
	}
	return "did you mean " + quoted(best) + "?"
}
