package importer

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/pitext"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

func read(t testing.TB, name string) string {
	t.Helper()
	log, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(log)
}

// statements returns the program for a log, with no comments, once it has checked that it parses.
func statements(t testing.TB, log string) (string, *Imported) {
	t.Helper()
	imported, err := Import([]byte(log))
	if err != nil {
		t.Fatal(err)
	}
	program, err := pitext.Parse(imported.Program.Format())
	if err != nil {
		t.Fatalf("%v\n%s", err, imported.Program.Format())
	}
	var text []byte
	for _, s := range program.Statements {
		s.Comment = ""
		text = s.Append(text)
	}
	return string(text), imported
}

func run(t *testing.T, program string) guesttest.Outcome {
	return guesttest.Checking.Run(t, []byte("pi 1\n"+program), host.Config{})
}

func TestRealLogs(t *testing.T) {
	for _, c := range []struct {
		name, has string
		status    int
	}{
		{"shared_hints.ur.log", "global_size=[100], args=[counter], wait_list=[e1, e2])\npiEventsWait([e3])", 0},
		{"shared_hints.pi.log", "e2 = piextUSMEnqueueMemAdvise(ptr=shared1, size=400, advice=RESET)", 0},
		{"oversized_fill.ur.log", "piextUSMEnqueueFill(ptr=dev1, pattern=u8(1)*4, size=16384)\n", 1},
		{"oversized_fill.pi.log", "piEventsWait([e1])\n", 0},
	} {
		log := read(t, c.name)
		program, imported := statements(t, log)
		if status := run(t, program).Status(); !strings.Contains(program, c.has) || strings.Contains(program, "->") || status != c.status {
			t.Errorf("%s ends with %d, want %d and %q:\n%s", c.name, status, c.status, c.has, program)
		}
		accounted := strings.Count(string(imported.Program.Format()), "# line ")
		for _, note := range imported.LeftOut {
			accounted += len(note.Lines)
		}
		if want := strings.Count(log, "---> pi") + strings.Count(log, "---> ur"); accounted != want {
			t.Errorf("%s has %d calls, and %d are imported or listed", c.name, want, accounted)
		}
	}
}

func eachLine(change func(string) string) func(string) string {
	return func(log string) string {
		var changed strings.Builder
		for line := range strings.SplitSeq(log, "\n") {
			changed.WriteString(change(line) + "\n")
		}
		return changed.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func replaced(pattern, with string) func(string) string {
	return func(log string) string { return regexp.MustCompile(pattern).ReplaceAllString(log, with) }
}

func inJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestPastedLogsReadLikeCleanOnes(t *testing.T) {
	wrapped := replaced(`(?m)(.{70})`, "$1\n")
	changes := map[string]func(string) string{
		"CRLF":             replaced("\n", "\r\n"),
		"spaces for tabs":  replaced("\t", "        "),
		"no-break spaces":  replaced(" ", "\u00a0"),
		"double spacing":   replaced("\n", "\n\n"),
		"Actions":          prefixed("2024-05-01T10:11:12.1234567Z "),
		"lit in Actions":   prefixed("2024-05-01T10:11:12.1234567Z # | "),
		"Jenkins":          prefixed("[2024-05-01T10:11:12.123Z] "),
		"quoted mail":      prefixed("> > "),
		"colours":          eachLine(func(line string) string { return "\x1b[1;31m" + line + "\x1b[0m" }),
		"HTML":             html.EscapeString,
		"fenced":           func(log string) string { return "It fails:\n```\n" + log + "```\nAny ideas?" },
		"noise":            replaced(`(?m)^(   <--- |\) --->)`, "PI CUDA ERROR:\n\tValue:           1\n\tName:  CUDA_ERROR_INVALID_VALUE\n<LOADER>[INFO]: x\nUR ---> urQueueFinish(Queue)\nZE ---> zeInit(0)\n...\n$1"),
		"one line a call":  replaced(`---> \w+\n +<---`, "--->"),
		"wrapped":          wrapped,
		"wrapped in ctest": func(log string) string { return prefixed("12: ")(wrapped(log)) },
		"borders":          eachLine(func(line string) string { return "│" + line + "   │" }),
		"cat -v":           eachLine(func(line string) string { return "^[[0m" + line + "^[[0m^M" }),
		"rendered":         replaced("<unknown>", ""),
		"escaped Markdown": replaced(`[_<>*\[\]]`, `\$0`),
		"dashes":           strings.NewReplacer("--->", "—>", "<---", "<—").Replace,
		"JSON lines":       eachLine(func(line string) string { return `{"log":` + inJSON(line+"\n") + `,"stream":"stdout"}` }),
		"a JSON string":    inJSON,
		"UR lines joined":  replaced(`\n( +(--->|<---) ur)`, "$1"),
		"UTF-16": func(log string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
			return encoded
		},
		"Windows pointers": func(log string) string {
			return regexp.MustCompile(`0x[0-9a-f]+`).ReplaceAllStringFunc(log, func(p string) string { return fmt.Sprintf("%016X", address(p)) })
		},
	}
	for _, name := range []string{"shared_hints.ur.log", "shared_hints.pi.log"} {
		log := read(t, name)
		want, _ := statements(t, log)
		for how, change := range changes {
			if got, _ := statements(t, change(log)); got != want {
				t.Errorf("%s, %s, gives\n%swant\n%s", name, how, got, want)
			}
		}
	}
}

func TestAnyCutStillRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes tens of runs")
	}
	for _, name := range []string{"shared_hints.ur.log", "shared_hints.pi.log"} {
		log := read(t, name)
		log = log[strings.Index(log, "ContextCreate")-len("---> pi"):] // only queries come before
		programs := map[string]bool{}
		for cut := 0; cut < len(log); cut += 41 {
			for _, part := range []string{log[cut:], log[:cut]} {
				if _, err := Import([]byte(part)); err == nil {
					program, _ := statements(t, part)
					programs[program] = true
				}
			}
		}
		if len(programs) < 5 {
			t.Errorf("%s gives only %d programs", name, len(programs))
		}
		for program := range programs {
			if result := run(t, program); result.Status() != 0 {
				t.Errorf("a cut of %s ends with %d, %s %v:\n%s", name, result.Status(), result.Message, result.Findings, program)
			}
		}
	}
}

func TestGuesses(t *testing.T) {
	got, imported := statements(t, read(t, "guesses.log"))
	if want := read(t, "guesses.pi"); "pi 1\n"+got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	run(t, got).MustSucceed(t)
	for _, guess := range []string{"where a queue was made", "where USM was allocated", "ordinary memory", "zeroed first", "where an event was made", "first dimension", "BIAS_CACHED"} {
		if !slices.ContainsFunc(imported.Guesses, func(n *Note) bool { return strings.Contains(n.Text, guess) }) {
			t.Errorf("no guess has %q:\n%s", guess, imported.Report())
		}
	}
}

func TestLogWithNoOutputs(t *testing.T) {
	got, _ := statements(t, replaced(`(?m)^\t\[out\].*\n`, "")(read(t, "shared_hints.pi.log")))
	const want = `queue = piQueueCreate()
shared1 = piextUSMSharedAlloc(size=400, alignment=4)
piextUSMEnqueuePrefetch(ptr=shared1, size=400)
piextUSMEnqueueMemAdvise(ptr=shared1, size=400, advice=RESET)
counter = piextUSMHostAlloc(size=4)
piEnqueueKernelLaunch(kernel=count_items, global_size=[1], args=[counter])
piQueueFinish()
piextUSMFree(shared1)
piQueueRelease()
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func FuzzImport(f *testing.F) {
	pi := read(f, "shared_hints.pi.log")
	f.Add(read(f, "guesses.log"))
	f.Add(pi[strings.Index(pi, "---> piContextCreate"):strings.Index(pi, "---> piPluginGetBackendOption")])
	f.Add(pi[strings.Index(pi, "---> piEnqueueKernelLaunch"):])
	f.Fuzz(func(t *testing.T, log string) {
		if _, err := Import([]byte(log)); err == nil {
			statements(t, log)
		}
	})
}

// BenchmarkImport has allocations that are never freed, at falling addresses.
func BenchmarkImport(b *testing.B) {
	for _, lines := range []int{100_000, 1_000_000} {
		var log []byte
		for i := range lines / 4 {
			log = fmt.Appendf(log, `   ---> urUSMDeviceAlloc
   <--- urUSMDeviceAlloc(.hContext = 0x10, .hDevice = 0x20, .size = 4096, .ppMem = 0x30 (%#x)) -> UR_RESULT_SUCCESS;
   ---> urEnqueueUSMMemcpy
   <--- urEnqueueUSMMemcpy(.hQueue = 0x40, .pDst = %#[1]x, .pSrc = %#x, .size = 64, .numEventsInWaitList = 2, .phEventWaitList = 0x50 {%#x}, .phEvent = 0x60 (%#x)) -> UR_RESULT_SUCCESS;
`, 1<<40-i<<12, 1<<20+i*32, i, i+1)
		}
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				if _, err := Import(log); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
