package archive

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestRoundTripKeepsFoldersAndModes(t *testing.T) {
	from, to, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), File)
	const name, text = "a/program", "contents"
	err := errors.Join(os.Mkdir(filepath.Join(from, "a"), 0o755), os.WriteFile(filepath.Join(from, name), []byte(text), 0o700),
		Pack(file, from), Unpack(file, to))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(to, name)); string(got) != text {
		t.Fatalf("read %q, %v", got, err)
	}
	if info, _ := os.Stat(filepath.Join(to, name)); info.Mode().Perm() != 0o700 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
