package pitext

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/suggest"
)

// maxHeader bounds the work of those who read only the header.
const maxHeader = 1 << 20

func headerScanner(text []byte) *scanner {
	return &scanner{rest: plain.Decode(text[:min(len(text), maxHeader)])}
}

// Is reports whether text starts as a .pi file of some version does.
func Is(text []byte) bool {
	s := headerScanner(text)
	return !bytes.HasPrefix(text, []byte{0}) && s.nextLine() && s.takesWord("pi")
}

// ReadOptions reads a file only as far as its first statement. An error is an [*Error].
func ReadOptions(text []byte) (options []Option, err error) {
	defer catch(&err)
	options, _ = headerScanner(text).header()
	return options, nil
}

// header also says whether the scanner stands at a statement.
func (s *scanner) header() (options []Option, more bool) {
	size := len(s.rest)
	if !s.nextLine() || !s.takesWord("pi") {
		s.fail(s.next(), "a .pi file starts with its format's version: add the line `pi %d`", Version)
	}
	at := s.next()
	if version := s.word(); len(version) == 0 {
		s.expected(fmt.Sprintf("the format's version, as in `pi %d`", Version))
	} else if string(version) != strconv.Itoa(Version) {
		s.fail(at, "the file is in version %s of the format, and this pihost reads version %d", quoted(version), Version)
	}
	for s.finishLine(); s.nextLine(); s.finishLine() {
		if !s.takesWord("option") {
			return options, true
		}
		if options = append(options, s.option()); size-len(s.rest) >= maxHeader/2 {
			s.fail(0, "the options must end within the file's first %d KiB", maxHeader>>11)
		}
	}
	return options, false
}

func (s *scanner) option() Option {
	at := s.next()
	s.takes("--")
	name := string(s.word())
	if !slices.Contains(OptionNames, name) {
		s.fail(at, "there is no option %s: %s", quoted(name), suggest.Closest(name, slices.Values(OptionNames), "they are "+strings.Join(OptionNames, ", ")))
	}
	if _ = s.takes("=") || s.takes(":"); s.atEnd() && (name == "sync" || name == "check") {
		return Option{name, "true"}
	}
	at = s.next()
	value, err := CheckOption(name, s.optionValue())
	if err != nil {
		s.fail(at, "%.300v", err)
	}
	return Option{name, value}
}

func (s *scanner) optionValue() string {
	switch {
	case s.atEnd():
		s.expected("the option's value")
	case s.sees(`"`), s.sees("<<"):
		return string(s.text())
	}
	value := s.line[s.at:]
	if end := bytes.IndexFunc(value, endsOption); end >= 0 {
		value = value[:end]
	}
	s.at += len(value)
	return string(value)
}

func endsOption(r rune) bool { return r <= ' ' || r > '~' || r == '#' }
