package plain

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	got := Lines("café \\ \"x\"\r\n\x1b[2J\rpass\xff\u202e\n\nend")
	want := []string{`café \ "x"`, `\x1b[2J\rpass\xff\u202e`, "", "end"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAShellReadsCommandBack(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	words := []string{"a=b", "", "two words", "it's", "$(echo x)", "*", "~", "a;b", "café", "line\nbreak'\x1b1\xff"}
	command := Command(append([]string{"printf", `%s\0`}, words...))
	if Line(command) != command {
		t.Errorf("%q is not one plain line", command)
	}
	out, err := exec.Command(bash, "-c", command).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("%s printed %q, %v; want %q", command, out, err, want)
	}
}
