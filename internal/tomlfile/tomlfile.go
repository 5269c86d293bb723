// Package tomlfile reads the TOML files that people edit by hand: profiles,
// test descriptions and the aspect table. Its errors name the line.
package tomlfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = 256 << 10

var errTooLarge = fmt.Errorf("the file is larger than the limit of %d KiB", MaxSize>>10)

// Read returns a file's bytes, and stops at [MaxSize].
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return text, err
}

// Header holds the key that every file starts with. Embed it in the struct given to [Decode].
type Header struct {
	Format int `toml:"format"`
}

// File is a decoded file, kept so that a later check can name a line.
type File struct{ text []byte }

// Decode fills the struct that into points at from a file of the given format
// version, in UTF-8 or, with a byte order mark, UTF-16. It refuses unknown keys.
// Keys, true and false may be in any letter case; see [File.Choice] for strings.
func Decode(text []byte, format int, into any) (File, error) {
	if len(text) > MaxSize {
		return File{}, errTooLarge
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return File{}, err
	}
	f := File{tidy(text)}

	// The version goes first: a later format's keys are not the reader's mistake.
	var header Header
	if err := toml.Unmarshal(f.text, &header); err != nil {
		return File{}, explain(err, into)
	}
	if header.Format == 0 {
		return File{}, f.Errorf("format", "the file must start with format = %d", format)
	}
	if header.Format != format {
		return File{}, f.Errorf("format", "the file has format %d, and this pihost reads format %d", header.Format, format)
	}
	if err := toml.NewDecoder(bytes.NewReader(f.text)).DisallowUnknownFields().Decode(into); err != nil {
		return File{}, explain(err, into)
	}
	return f, nil
}

// Errorf returns an error that names the line of a key. A path joins keys and
// array indices with dots, as in "device.1.name". For a key that the file lacks,
// the line is that of the nearest table around it.
func (f File) Errorf(path, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", f.line(path), fmt.Errorf(format, args...))
}

// Choice returns the one of choices that the value at path spells in any letter case.
func (f File) Choice(path, value string, choices ...string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(value), choice) {
			return choice, nil
		}
	}
	return "", f.Errorf(path, "%q is not one of %s", value, strings.Join(choices, ", "))
}

// slipOrText also matches strings and comments, so that what is inside them is passed over.
var slipOrText = sync.OnceValue(func() *regexp.Regexp {
	const text = `"""(?s:\\.|[^\\])*?"""|'''(?s:.)*?'''|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#.*`
	return regexp.MustCompile(text + `|\x{A0}|=[ \t\x{A0}]*(?i:true|false)\b`)
})

// tidy mends what TOML forbids but has only one meaning: line ends, True, and
// the no-break spaces that come with text copied from a web page.
func tidy(text []byte) []byte {
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	return slipOrText().ReplaceAllFunc(text, func(match []byte) []byte {
		if strings.IndexByte(`"'#`, match[0]) >= 0 {
			return match
		}
		return bytes.ReplaceAll(bytes.ToLower(match), []byte("\u00a0"), []byte(" "))
	})
}
