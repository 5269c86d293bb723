package runner

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTrimKeepsTheMostRecentlyUsed(t *testing.T) {
	root := t.TempDir()
	names := []string{"0000000a-1", "0000000b-1", "0000000c-1", "not-ours"}
	for age, name := range names {
		dir, used := filepath.Join(root, name), time.Now().Add(-time.Duration(age)*time.Hour)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, "code"), make([]byte, 100), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(dir, used, used); err != nil {
			t.Fatal(err)
		}
	}
	trim(root, 250)
	for i, kept := range []bool{true, true, false, true} {
		if _, err := os.Stat(filepath.Join(root, names[i])); (err == nil) != kept {
			t.Errorf("%s: want kept=%v, got %v", names[i], kept, err)
		}
	}
}
