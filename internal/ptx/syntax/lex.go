package syntax

import (
	"fmt"
	"strings"
)

type tokenKind uint8

const (
	tokenEnd       tokenKind = iota
	tokenWord                // a name, with any dotted suffixes: ld.global.u32, %tid.x
	tokenDirective           // .reg
	tokenNumber
	tokenString
	tokenSign // punctuation or an operator
)

// lexer holds the current token of a text.
type lexer struct {
	source string
	at     int
	line   int // of the current token
	kind   tokenKind
	text   string
}

func (l *lexer) refuse(cause Cause, format string, args ...any) {
	panic(&Error{cause, l.line, fmt.Sprintf(format, args...)})
}

func (l *lexer) expected(what string) {
	if l.kind == tokenEnd {
		l.refuse(Malformed, "expected %s, but the text ends", what)
	}
	l.refuse(Malformed, "expected %s, found %.40q", what, l.text)
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' || c == '$' }

// peek is the byte at an offset, or 0 past the end.
func (l *lexer) peek(at int) byte {
	if at < len(l.source) {
		return l.source[at]
	}
	return 0
}

func (l *lexer) endOfName(at int) int {
	for at < len(l.source) && (isLetter(l.source[at]) || isDigit(l.source[at])) {
		at++
	}
	return at
}

func (l *lexer) skipSpace() {
	for l.at < len(l.source) {
		switch c := l.source[l.at]; {
		case c == '\n':
			l.line++
			l.at++
		case c == ' ' || c-'\t' < 5:
			l.at++
		case c == '/' && l.peek(l.at+1) == '/':
			comment, _, _ := strings.Cut(l.source[l.at:], "\n")
			l.at += len(comment)
		case c == '/' && l.peek(l.at+1) == '*':
			comment, _, closed := strings.Cut(l.source[l.at+2:], "*/")
			if !closed {
				l.refuse(Malformed, "this comment is never closed")
			}
			l.line += strings.Count(comment, "\n")
			l.at += len(comment) + 4
		default:
			return
		}
	}
}

// next moves to the following token and returns the text of the one that it leaves.
func (l *lexer) next() string {
	left := l.text
	l.skipSpace()
	start, end := l.at, l.at+1
	switch c, after := l.peek(start), l.peek(end); {
	case start == len(l.source):
		l.kind, end = tokenEnd, start
	case isLetter(c) || c == '%' && (isLetter(after) || isDigit(after)):
		l.kind, end = tokenWord, l.endOfName(end)
		for l.peek(end) == '.' || l.peek(end) == ':' && l.peek(end+1) == ':' {
			if l.peek(end) == ':' {
				end++
			}
			end = l.endOfName(end + 1)
		}
	case c == '.' && isLetter(after):
		l.kind, end = tokenDirective, l.endOfName(end)
	case isDigit(c) || c == '.' && isDigit(after):
		l.kind, end = tokenNumber, l.endOfNumber(start)
	case c == '"':
		for ; l.peek(end) != '"'; end++ {
			if l.peek(end) == '\\' {
				end++
			}
			if end >= len(l.source) || l.source[end] == '\n' {
				l.refuse(Malformed, "this string is never closed")
			}
		}
		l.kind, end = tokenString, end+1
	default:
		l.kind = tokenSign
		if after == '=' && strings.IndexByte("<>=!", c) >= 0 || after == c && strings.IndexByte("<>&|", c) >= 0 {
			end++
		}
	}
	l.text, l.at = l.source[start:end], end
	return left
}

func (l *lexer) endOfNumber(start int) int {
	end := l.endOfName(start)
	if l.source[start] == '0' && strings.IndexByte("xXfFdDbB", l.peek(start+1)) >= 0 {
		return end
	}
	if l.peek(end) == '.' {
		end = l.endOfName(end + 1)
	}
	if sign := l.peek(end); l.source[end-1]|0x20 == 'e' && (sign == '+' || sign == '-') {
		end = l.endOfName(end + 1)
	}
	return end
}

// accept moves past the current token if it is text.
func (l *lexer) accept(text string) bool {
	if l.text != text {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.expected("'" + text + "'")
	}
}

func (l *lexer) take(kind tokenKind, what string) string {
	if l.kind != kind {
		l.expected(what)
	}
	return l.next()
}
