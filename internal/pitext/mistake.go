package pitext

import (
	"fmt"
	"strings"
	"unicode/utf8"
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

// fail reports a mistake by panicking with an [*Error], for catch.
func (s *scanner) fail(at int, format string, args ...any) {
	panic(&Error{Line: max(s.number, 1), Column: utf8.RuneCount(s.line[:at]) + 1, Message: fmt.Sprintf(format, args...)})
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

// expected fails at the next word.
func (s *scanner) expected(what string) {
	at := s.next()
	found, advice := "the end of the line", s.advice()
	if !s.atEnd() {
		word := s.word()
		if len(word) == 0 {
			_, size := utf8.DecodeRune(s.line[at:])
			word = s.line[at : at+size]
		}
		found = quoted(word)
	}
	s.fail(at, "expected %s, and found %s%s", what, found, advice)
}

// habits are the marks that people bring from C, SYCL and word processors, with what to do instead.
var habits = []struct{ marks, advice string }{
	{"/*", "start a comment with # or //"},
	{"=> →", "write the arrow as ->"},
	{"* + /", "a number takes no arithmetic, so write its value"},
	{"&", "name an output left of the call, as in `p = call(...)`"},
	{"{", "write a list in square brackets"},
	{"' ‘ “ ”", `write text in straight double quotes`},
	{"KiB MiB GiB", "leave out the space, as in 4KiB"},
}

// advice guesses what the text at hand was meant to be. It is empty, or starts with a colon.
func (s *scanner) advice() string {
	at := s.next()
	before := strings.TrimSpace(string(s.line[:at]))
	switch {
	case s.atEnd() && strings.Contains(before, "("):
		return ": a statement must be whole on one line"
	case strings.HasSuffix(before, ";"):
		return ": give each statement a line of its own"
	case s.sees("[") && at > 0 && (isLetter(s.line[at-1]) || isDigit(s.line[at-1])):
		return ": write an offset in bytes, as in p+16"
	}
	for _, habit := range habits {
		for mark := range strings.FieldsSeq(habit.marks) {
			if s.sees(mark) {
				return ": " + habit.advice
			}
		}
	}
	return ""
}

// quoted shows a word of the file in a message.
func quoted[T string | []byte](word T) string { return fmt.Sprintf("%.60q", word) }
