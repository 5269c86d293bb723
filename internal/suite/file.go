package suite

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/testdata/regressions"
)

// file is one that a test uses.
type file struct {
	// folder is empty for the built-in tests.
	folder, name string
	// trusted is set where the user chose the file. A description may come from
	// a stranger, and so reaches nothing outside its folder, even by a link.
	trusted bool
}

func (f file) builtin() bool { return f.folder == "" }

func (f file) path() string { return filepath.Join(f.folder, f.name) }

// realFolder is where a .pi file's own references lead. It is empty if there is no such place.
func (f file) realFolder() string {
	if f.builtin() {
		return ""
	}
	return pitext.FolderOf(f.path())
}

func (f file) sibling(name string) file { return file{folder: f.folder, name: name} }

func (f file) open() (fs.File, error) {
	switch {
	case f.builtin():
		return regressions.Files.Open(f.name)
	case f.trusted:
		return os.Open(f.path())
	case !filepath.IsLocal(f.name):
		return nil, fmt.Errorf("%q is outside the description's folder", f.name)
	}
	// Opening a pipe would block with no time limit.
	if info, err := os.Stat(f.path()); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %q", f.path())
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is not a plain file", f.path())
	}
	return os.OpenInRoot(f.folder, f.name)
}

func (f file) check() error {
	opened, err := f.open()
	if err != nil {
		return err
	}
	return opened.Close()
}

func (f file) read(limit int64) ([]byte, error) {
	opened, err := f.open()
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d KiB", f.path(), limit>>10)
	if info, err := opened.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(opened, limit+1))
	if int64(len(content)) > limit {
		return nil, tooLarge
	}
	return content, err
}
