package tomlfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type machine struct {
	Header
	Note string
	Card []struct {
		Name    string
		Fast    bool
		Targets []string
		Peer    []struct{ Number int }
	}
}

const clean = `format = 1
note = """x = True
# café"""
[[card]]
name = "a = FALSE" # it's = True
fast = true
[[card]]
name = 'b'
targets = [
  "one",
  "two",
]
[[card.peer]]
number = 0
[[card.peer]]
number = 1
`

func decode(t *testing.T, text string) (machine, File) {
	t.Helper()
	var m machine
	f, err := Decode([]byte(text), 1, &m)
	if err != nil {
		t.Fatal(err)
	}
	return m, f
}

func TestSavedFormsReadAlike(t *testing.T) {
	want, _ := decode(t, clean)
	if want.Note != "x = True\n# café" || want.Card[0].Name != "a = FALSE" || !want.Card[0].Fast {
		t.Fatalf("the clean file reads as %+v", want)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"CRLF":            crlf,
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no-break space":  strings.ReplaceAll(clean, "fast = true", "\u00a0fast\u00a0=\u00a0True"),
		"BOM":             "\ufeff" + clean,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"letter case":     strings.NewReplacer("fast = true", "Fast = TRUE", "format", "Format").Replace(clean),
		"Latin-1 comment": "# caf\xe9\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			got, f := decode(t, text)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if line := f.line("card.0.fast") - f.line("format"); line != 5 {
				t.Errorf("fast is %d lines after format, want 5", line)
			}
		})
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"note = 'x'":                            "line 1: the file must start with format = 1",
		"\nformat = 2\nnew = 1":                 "line 2: the file has format 2, and this pihost reads format 1",
		"format = 1\n[[card]]\ntitle = 'x'":     `line 3: unknown key "card.title"`,
		"format = 1\n[[card]]\ntargets = 'x'":   "targets takes a list in square brackets, not this string",
		"format = 1\n[[card]]\n\nfast = 'yes'":  "line 4: ",
		"format = 1\nnote = 3":                  "line 2: note takes text in quotes, not this integer",
		"format = 1\nnote = 'x\n":               "line 2: ",
		"format = 1\nnote = 'x'\nnote = 'y'":    "line 3: ",
		"format = 1\n[note]\nx = 1":             "line 2: ",
		"#" + strings.Repeat("x", MaxSize):      "larger than the limit of 256 KiB",
		"x = " + strings.Repeat("[", MaxSize/2): "line 1: ",
	} {
		if _, err := Decode([]byte(text), 1, new(machine)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestLineOfPath(t *testing.T) {
	_, f := decode(t, clean)
	for path, want := range map[string]int{
		"note": 2, "card.0.name": 5, "card.1": 7, "card.1.fast": 7, "card.1.targets.1": 11, "card.1.peer.1.number": 16, "absent": 1,
	} {
		if got := f.line(path); got != want {
			t.Errorf("%s is on line %d, want %d", path, got, want)
		}
	}
}

func TestChoice(t *testing.T) {
	_, f := decode(t, clean)
	if got, err := f.Choice("note", " Linux", "windows", "linux"); got != "linux" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	const want = `line 2: "bsd" is not one of windows, linux`
	if _, err := f.Choice("note", "bsd", "windows", "linux"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestReadStopsAtTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.toml")
	if err := os.WriteFile(path, make([]byte, MaxSize+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "256 KiB") {
		t.Errorf("got %v", err)
	}
}
