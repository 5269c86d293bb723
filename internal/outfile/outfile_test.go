package outfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWriteReplacesThroughALink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(0, os.WriteFile(target, []byte("old"), 0o600))
	must(0, os.Symlink(target, link))
	reader := must(os.Open(target))
	defer reader.Close()

	must(0, Write(link, []byte("new")))
	if old, now := must(io.ReadAll(reader)), must(os.ReadFile(target)); string(old) != "old" || string(now) != "new" {
		t.Errorf("an earlier reader sees %q and a later one %q", old, now)
	}
	if mode := must(os.Stat(target)).Mode(); mode != 0o600 {
		t.Errorf("the mode became %v", mode)
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWriteToAPipe(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(0, err)
	defer reader.Close()
	must(0, Write("/proc/self/fd/"+strconv.Itoa(int(writer.Fd())), []byte("text")))
	writer.Close()
	if got := must(io.ReadAll(reader)); string(got) != "text" {
		t.Errorf("got %q", got)
	}
}

func TestWriteKeepsWhatWasPrinted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	stdout := os.Stdout
	os.Stdout = must(os.Create(path))
	defer func() { os.Stdout.Close(); os.Stdout = stdout }()
	must(os.Stdout.WriteString("printed, "))
	must(0, Write("/proc/self/fd/"+strconv.Itoa(int(os.Stdout.Fd())), []byte("written")))
	if got := must(os.ReadFile(path)); string(got) != "printed, written" {
		t.Errorf("got %q", got)
	}
}

func TestCheckForeseesWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"new", "new", ".", "absent/new", "new/below", os.DevNull} {
		if foreseen, got := fmt.Sprint(Check(path)), fmt.Sprint(Write(path, nil)); foreseen != got {
			t.Errorf("%s: Check gave %s, and Write %s", path, foreseen, got)
		}
	}
}
