package suite

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pihost/pihost/abi"
)

// inFolder makes the current folder a new one that holds files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		writeFile(t, name, content)
	}
}

func writeFile(t *testing.T, name, content string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, paths ...string) []Case {
	t.Helper()
	cases, err := Load(paths)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

const cleanDescription = `# Shared by both cases.
format = 1
args = ["Keep Case"]
timeout = "2s"
backends = ["cuda"]
requires = ["usm_host_allocations"]

[[case]]
name = "first"

[[case]]
args = []
sync = true
revert = ["advice-reset"]
profiles = ["gh200"]
expect = "backend-died"
`

func TestCasesStartFromTheTop(t *testing.T) {
	inFolder(t, map[string]string{"t/x.test.toml": cleanDescription, "t/x.wasm": ""})
	cases := mustLoad(t, "t")
	first := Case{
		Name: "t/x:first", Expect: Passed, guest: file{folder: "t", name: "x.wasm"},
		args: []string{"Keep Case"}, timeout: 2 * time.Second, backends: []string{"cuda"}, requires: abi.AspectUSMHostAllocations,
	}
	gh200, _ := profileTarget("gh200")
	second := first
	second.Name, second.Expect, second.args, second.sync = "t/x:2", BackendDied, []string{}, new(true)
	second.reverted, second.profiles, second.backends = []string{"advice-reset"}, []Target{gh200}, nil
	if want := []Case{first, second}; !reflect.DeepEqual(cases, want) {
		t.Errorf("got  %+v\nwant %+v", cases, want)
	}
}

func TestSavedFormsLoadLikeTheCleanOne(t *testing.T) {
	inFolder(t, map[string]string{"x.test.toml": cleanDescription, "x.wasm": ""})
	want := mustLoad(t, ".")
	crlf := strings.ReplaceAll(cleanDescription, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	letterCase := strings.NewReplacer("2s", "2 S", "usm_host", "USM_Host", "true", "True", "advice", "Advice", "gh200", "GH200", "backend-died", "BACKEND-DIED")
	for name, text := range map[string]string{"CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16, "letter case": letterCase.Replace(crlf)} {
		writeFile(t, "x.test.toml", text)
		if got := mustLoad(t, "."); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	inFolder(t, map[string]string{"t/x.wasm": "", "t/bad.toml": "format = 1\ntitle = ''", "outside.txt": ""})
	if err := os.Symlink("../outside.txt", "t/link.txt"); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`expcet = "fail"`:                   `line 2: unknown key "expcet": did you mean "expect"?`,
		"[[case]]\nnames = 'x'":             `line 3: unknown key "case.names": did you mean "name"?`,
		"[[cases]]":                         `line 2: unknown key "cases": did you mean "case"?`,
		"case = [{colour = 1}]":             `the keys here are `,
		`expect = fail`:                     "line 2: this is not a value: put text in straight quotes",
		`expect = “fail”`:                   "line 2: this is not a value: put text in straight quotes",
		`expect = "crash"`:                  `line 2: "crash" is not one of pass, fail,`,
		`timeout = 30`:                      "line 2: timeout takes text in quotes",
		`timeout = "30"`:                    `line 2: "30" is not a time limit`,
		`revert = "advice-reset"`:           "line 2: revert takes a list",
		"revert = [\n'advice']":             `line 3: there is no fix "advice": did you mean "advice-reset"?`,
		`inject = ["abort"]`:                "line 2: ",
		`env = ["X"]`:                       `line 2: "X" is not NAME=VALUE`,
		`args = ["\u0000"]`:                 "holds a NUL",
		`output = [""]`:                     "line 2: an output text",
		`requires = ["fp64"]`:               `line 2: "fp64" is not one of`,
		`profiles = ["h100"]`:               `line 2: "h100" is not one of gh200,`,
		`profiles = ["bad.toml"]`:           `line 2: profile t/bad.toml: line 2: unknown key "title"`,
		`guest = "y.wasm"`:                  `line 2: there is no file "t/y.wasm"`,
		`guest = "."`:                       "not a plain file",
		`stdin = "../outside.txt"`:          "outside the description's folder",
		`stdin = "link.txt"`:                "escapes",
		"[[case]]\n[[case]]\nname = '1'":    `line 4: two cases are named "1"`,
		"[[case]]\n[[case]]\nexpect = 'no'": `line 4: "no" is not one of`,
	} {
		writeFile(t, "t/x.test.toml", "format = 1\n"+text)
		_, err := Load([]string{"t"})
		if err == nil || !strings.HasPrefix(err.Error(), "t/x.test.toml: line ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestLoadFindsEachTestOnce(t *testing.T) {
	inFolder(t, map[string]string{
		"t/b.test.toml": "format = 1\nguest = './sub/used.wasm'", "t/sub/used.wasm": "",
		"t/a.wasm": "", "t/sub/C.WASM": "", "t/._a.wasm": "", "t/.git/x.wasm": "", "t/profile.toml": "not a test",
	})
	var names []string
	for _, c := range mustLoad(t, "t/", "./t/a.wasm", "t/sub/used.wasm", "t/b.test.toml") {
		names = append(names, c.Name)
	}
	if want := []string{"t/a.wasm", "t/b", "t/sub/C.WASM"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
