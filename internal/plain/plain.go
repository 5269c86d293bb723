// Package plain turns text from guests, files and backends into plain UTF-8,
// which does not act on the terminal or shell that it is written to.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Line spells out, as Go does, every byte that is not a visible character or a space.
func Line(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if visible(r) {
			out.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// Lines splits text into lines and applies [Line] to each.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, Line(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// Abridged returns the first limit characters of text, with dots after them if it has more.
func Abridged(text string, limit int) string {
	if start := fmt.Sprintf("%.*s", limit, text); len(start) < len(text) {
		return start + "..."
	}
	return text
}

func visible(r rune) bool { return r != utf8.RuneError && strconv.IsGraphic(r) }

// Command joins words into one line that a shell splits into the same words.
func Command(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	const inert = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=@,+"
	switch {
	case word != "" && strings.Trim(word, inert) == "":
		return word
	case Line(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var out strings.Builder
	for _, b := range []byte(word) {
		if strings.IndexByte(inert, b) >= 0 {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, `\%03o`, b)
		}
	}
	return "$'" + out.String() + "'"
}
