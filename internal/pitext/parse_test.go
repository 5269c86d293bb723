package pitext_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pihost/pihost/internal/pitext"
)

const sample = `pi 1
option seed 3
option profile gh200
image = data(<<END hex(00))
one
two
END
p = piextUSMSharedAlloc(400)
write(p+4, u32(1, 2)*3 ptr(p, null) f32(1.5, -inf))
e = piEnqueueKernelLaunch(add, 100, args=[p, 2, local(8)])
piEventGetInfo(e, COMMAND_EXECUTION_STATUS) until value=COMPLETE
piextUSMFree(p-1) -> INVALID_VALUE
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":             "\ufeff" + sample,
		"UTF-16":          utf16,
		"tabs":            strings.ReplaceAll(sample, " ", "\t"),
		"no-break spaces": strings.ReplaceAll(sample, " ", "\u00a0"),
		"blank lines":     "\n \n" + strings.ReplaceAll(sample, "\np", "\n\n\t\n  p"),
		"no last newline": strings.TrimSpace(sample),
		"fences":          "```pi\n" + sample + "```\n",
		"comments":        "# a report\n// from a thread\n" + sample,
		"as in C":         strings.NewReplacer("400)", "0x190);", "INVALID", "PI_ERROR_INVALID", "=COMPLETE", " = complete", "seed ", "--seed=", " gh200", ": GH200").Replace(sample),
	} {
		if got := mustParse(t, text); !pitext.Is([]byte(text)) || !reflect.DeepEqual(got, mustParse(t, sample)) {
			t.Errorf("%s: read as\n%s", name, got.Format())
		}
	}
}

var mistakes = map[string]string{
	"piextUSMSharedAloc(4)":                      `3:1: there is no call "piextUSMSharedAloc": did you mean "piextUSMSharedAlloc"?`,
	"queuefinish()":                              `3:1: there is no call "queuefinish": did you mean "piQueueFinish"?`,
	"This fails on my card":                      "3:1: this is not a statement",
	"piextUSMFree(prt=mem)":                      `3:14: piextUSMFree has no parameter "prt": did you mean "ptr"?`,
	"piextUSMFree(men)":                          `3:14: "men" is not defined: did you mean "mem"?`,
	"piextUSMFree()":                             "3:14: ptr is missing: the call is piextUSMFree(ptr, context=...)",
	"piextUSMFree(mem, mem)":                     "3:19: this argument needs its parameter's name",
	"piextUSMFree(mem, ptr=mem)":                 "3:19: ptr is given twice",
	"piextUSMFree(mem":                           "3:17: expected `,` or `)`, and found the end of the line",
	"piextUSMFree(mem) -> INVALID_VALU":          `3:22: "INVALID_VALU" is not a pi_result: did you mean "INVALID_VALUE"?`,
	"piEventsWait(mem)":                          `3:14: "mem" is a pointer (line 2), and an event belongs here`,
	"piEnqueueKernelLaunch(ad, 1)":               `3:23: "ad" is not defined: did you mean "add"?`,
	"piEnqueueEventsWait(event=e)":               "3:21: event is an output",
	"piDeviceGetInfo(NAME) -> valeu=1":           `3:26: piDeviceGetInfo has no output "valeu": did you mean "value"?`,
	"x = piDeviceGetInfo(NAME)":                  "3:1: this piDeviceGetInfo gives no handle or pointer to name",
	"a, b = piQueueCreate()":                     "3:4: piQueueCreate gives one queue",
	"mem = buffer(4)":                            `3:1: "mem" is defined already, at line 2`,
	"context = piContextCreate()":                `3:1: "context" was implied at line 2: move this line above that one`,
	"queue = buffer(4)":                          `3:1: "queue" is kept for the queue`,
	"buffer(4)":                                  "3:1: this needs a name",
	"b = buffer(4kb)":                            `3:12: "4kb" is not a number: write it as 4096, 0x1000 or 4KiB`,
	"b = buffer(1.5)":                            "3:12: a whole number belongs here",
	"write(mem, 3)":                              `3:12: expected data, such as u32(1, 2)`,
	"write(mem, mem)":                            "3:12: \"mem\" is a pointer, and data belongs here: write ptr(mem)",
	"write(mem, u8(256))":                        `3:15: "256" does not fit in 8 bits`,
	"write(mem, uint32(1))":                      `3:12: there is no form of data "uint32"`,
	"write(mem, hex(123))":                       `3:16: "123" is not pairs of hexadecimal digits`,
	`write(mem, "é" “x”)`:                        "3:16: expected `,` or `)`, and found \"“\"",
	`write(mem, "a\`:                             "3:12: the string does not end",
	"write(mem, <<END)\nnever":                   `3:12: the block does not end: add a line that holds only "END"`,
	"write(mem, u64(0)*0x2000000000000001)":      "3:12: the data is over the limit of 2 GiB",
	"d = data(u8(0)*1GiB)\nwrite(mem, d d d)":    "4:12: the data is over the limit of 2 GiB",
	"d = data(\"\")\ne = data(d)":                "4:10: expected data",
	`write(mem, zlib(1GiB, "eJwDAAAAAAE="))`:     "3:23: 8 bytes of zlib data cannot hold 1073741824",
	"b = buffer(100*4)":                          "3:15: expected `,` or `)`, and found \"*\": a number takes no arithmetic",
	"b = buffer(size: 4)":                        "3:16: expected `=`, and found \":\"",
	"n = 400":                                    "3:5: a name cannot stand for a number",
	"piextUSMHostAlloc(&p, 4)":                   `3:19: expected a number, and found "&": name an output left of the call`,
	"piextUSMFree(nullptr)":                      `3:14: "nullptr" is not defined: write null`,
	"piextUSMFree(mem[4])":                       "3:17: expected `,` or `)`, and found \"[\": write an offset in bytes",
	"piextUSMFree(mem,\n context)":               "3:18: expected `)`, and found the end of the line: a statement must be whole on one line",
	"piextUSMFree(mem); piQueueFinish()":         `3:20: expected the end of the line, and found "piQueueFinish": give each statement a line`,
	"piextUSMEnqueueMemcpy(true, mem, mem, 4)":   "3:23: a pointer belongs here: give true its parameter's name",
	"piEventsWait(1, 2)":                         "3:17: this argument needs its parameter's name: the call is piEventsWait([events])",
	"option seed 1":                              "3:1: the version and the options come once",
	"piextUSMFree(\x1b[2J)":                      `3:14: expected the name of a pointer, and found "\x1b"`,
	"piextUSMFree(" + strings.Repeat("x", 1<<20): `3:14: "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx" is not defined`,
}

func TestMistakesAreExplained(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		if _, err := pitext.Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.100q\n got %v\nwant %s", text, err, want)
		}
	}
	for line, want := range mistakes {
		check("pi 1\nmem = piextUSMHostAlloc(4)\n"+line, want)
	}
	check("", "1:1: a .pi file starts with its format's version: add the line `pi 1`")
	check("\npiQueueFinish()", "2:1: a .pi file starts with")
	check("pi 2\n", `1:4: the file is in version "2" of the format, and this pihost reads version 1`)
	check("pi 1\noption backend ./x", `2:8: there is no option "backend"`)
	check("pi 1\noption seed -1", `2:13: "-1" is not a seed`)
	check("pi 1\noption check off", `2:14: expected true or false, and found "off"`)
	check("pi 1\noption profile h100", `2:16: there is no built-in profile "h100": did you mean "h100-linux"?`)
	check("pi 1\noption shared pinned", `2:15: there is no mode of shared memory "pinned"`)
	check("pi 1\noption revert advice_reset", `2:15: there is no fix "advice_reset": did you mean "advice-reset"?`)
	check("pi 1\noption inject abort", `2:15: cannot inject "abort": write ACTION@CALL`)
	check("pi 1\noption sed 1", `2:8: there is no option "sed": did you mean "seed"?`)
}

func TestFilesComeFromTheFolderOnly(t *testing.T) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "case")
	if err := errors.Join(
		os.MkdirAll(filepath.Join(folder, "sub"), 0o777), os.WriteFile(filepath.Join(folder, "sub/k"), []byte("in"), 0o666),
		os.WriteFile(filepath.Join(outer, "other"), []byte("out"), 0o666), os.Symlink("../other", filepath.Join(folder, "link")),
		syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o666),
		os.WriteFile(filepath.Join(folder, "huge"), nil, 0o666), os.Truncate(filepath.Join(folder, "huge"), pitext.MaxFileSize+1),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"sub/k": `"in"*2`, "../other": "escapes", "link": "escapes", filepath.Join(outer, "other"): "escapes",
		"pipe": "not a regular file", "sub": "not a regular file", "huge": "over the limit", "none": "no such file",
	} {
		program := mustParse(t, fmt.Sprintf("pi 1\nx = data(file(%q)*2)", path))
		if got := fmt.Sprint(program.Embed(folder), &program.Statements[0]); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", path, got, want)
		}
	}
	if mustParse(t, "pi 1\nx = data(file(\"parse_test.go\"))").Embed("") == nil {
		t.Error("with no folder, a file was read from the current one")
	}
}

func TestDamagedZlibIsRefused(t *testing.T) {
	good := pitext.Pack([]byte(strings.Repeat("abc", 100)))[0]
	for name, change := range map[string]func(*pitext.Piece){
		"longer":  func(p *pitext.Piece) { p.Size++ },
		"shorter": func(p *pitext.Piece) { p.Size-- },
		"cut":     func(p *pitext.Piece) { p.Bytes = p.Bytes[:len(p.Bytes)-1] },
		"bad sum": func(p *pitext.Piece) { p.Bytes = append(p.Bytes[:len(p.Bytes)-4:len(p.Bytes)-4], 1, 2, 3, 4) },
	} {
		piece := good
		change(&piece)
		if _, err := (pitext.Scope{}).Bytes(pitext.Data{piece}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// FuzzParse wants no crash, and that printing settles.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(prelude)
	for line := range mistakes {
		f.Add("pi 1\nmem = piextUSMHostAlloc(4)\n" + line[:min(len(line), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		program, err := pitext.Parse([]byte(text))
		if err != nil {
			return
		}
		printed := string(program.Format())
		if again := string(mustParse(t, printed).Format()); again != printed {
			t.Fatalf("%q\nis printed again as\n%q", printed, again)
		}
	})
}
