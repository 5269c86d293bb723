package pitext

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// OptionNames are the flags of `pihost run` that a file may ask for. None of
// them grants it anything. A profile is a built-in one's name, or the text of one.
var OptionNames = []string{"profile", "seed", "sync", "check", "shared", "revert", "inject", "device"}

// maxHeader bounds the work of those who read only the header.
const maxHeader = 1 << 20

// decode undoes a byte order mark, and the encoding that it announces.
func decode(text []byte) []byte {
	if len(text) == 0 || text[0] < 0x80 {
		return text
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces what it cannot decode
	return decoded
}

func headerScanner(text []byte) *scanner {
	return &scanner{rest: decode(text[:min(len(text), maxHeader)])}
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
		s.fail(at, "there is no option %s: %s", quoted(name), suggest(name, slices.Values(OptionNames), "they are "+strings.Join(OptionNames, ", ")))
	}
	s.takes("=")
	switch {
	case s.atEnd() && (name == "sync" || name == "check"):
		return Option{name, "true"}
	case s.atEnd():
		s.expected("the option's value")
	case s.sees(`"`), s.sees("<<"):
		return Option{name, string(s.text())}
	}
	value := s.line[s.at:]
	if end := bytes.IndexFunc(value, endsOption); end >= 0 {
		value = value[:end]
	}
	s.at += len(value)
	return Option{name, string(value)}
}

func endsOption(r rune) bool { return r <= ' ' || r > '~' || r == '#' }
