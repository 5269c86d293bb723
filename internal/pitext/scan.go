package pitext

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// scanner reads a file line by line, and a line word by word.
type scanner struct {
	rest []byte
	// lines counts those taken from rest. It is ahead of number after a block of text.
	lines, number int
	line          []byte
	at            int
}

// rawLine takes one line, whichever way it ends.
func (s *scanner) rawLine() []byte {
	s.lines++
	line := s.rest
	end := bytes.IndexAny(line, "\r\n")
	if end < 0 {
		s.rest = nil
		return line
	}
	if s.rest = line[end+1:]; line[end] == '\r' {
		s.rest = bytes.TrimPrefix(s.rest, []byte("\n"))
	}
	return line[:end]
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
