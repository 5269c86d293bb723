package suite

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/tomlfile"
	"github.com/pihost/pihost/testdata/regressions"
)

const (
	descriptionSuffix = ".test.toml"
	guestSuffix       = ".wasm"
	textSuffix        = ".pi"
)

// Builtin returns the project's own reproductions.
func Builtin() ([]Case, error) {
	names, err := fs.Glob(regressions.Files, "*"+descriptionSuffix)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, name := range names {
		text, err := regressions.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		described, err := parseDescription(file{name: name}, text)
		if err != nil {
			return nil, err
		}
		cases = append(cases, described...)
	}
	return cases, nil
}

// Load returns the tests at paths: descriptions, bare guests, and folders of
// both. In a folder, a guest that a description uses is no test by itself.
func Load(paths []string) ([]Case, error) {
	var cases []Case
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := loadPath(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			if key := c.source + "\x00" + c.Name; !seen[key] {
				seen[key] = true
				cases = append(cases, c)
			}
		}
	}
	return cases, nil
}

func loadPath(path string) ([]Case, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return loadFolder(path)
	case hasSuffix(path, ".toml"):
		return loadDescription(path)
	}
	c, err := bareCase(path)
	return []Case{c}, err
}

func loadFolder(folder string) ([]Case, error) {
	var cases []Case
	used := map[string]bool{}
	var guests []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		// Editors and macOS leave hidden files beside the real ones.
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case hasSuffix(name, guestSuffix) || hasSuffix(name, textSuffix):
			guests = append(guests, path)
		case hasSuffix(name, descriptionSuffix):
			described, err := loadDescription(path)
			for _, c := range described {
				used[c.guest.path()] = true
			}
			cases = append(cases, described...)
			return err
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, path := range guests {
		if used[path] {
			continue
		}
		c, err := bareCase(path)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no test: no *%s, *%s or *%s", folder, descriptionSuffix, guestSuffix, textSuffix)
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return strings.Compare(a.source, b.source) })
	return cases, nil
}

func loadDescription(path string) ([]Case, error) {
	text, err := tomlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseDescription(file{folder: filepath.Dir(path), name: filepath.Base(path)}, text)
}

func bareCase(path string) (Case, error) {
	guest := file{folder: filepath.Dir(path), name: filepath.Base(path), trusted: true}
	asks, err := readOptions(guest)
	return Case{Name: path, source: path, guest: guest, asks: asks, Expect: Passed}, err
}

func hasSuffix(name, suffix string) bool { return trimSuffix(name, suffix) != name }

// trimSuffix ignores letter case.
func trimSuffix(name, suffix string) string {
	if cut := len(name) - len(suffix); cut >= 0 && strings.EqualFold(name[cut:], suffix) {
		return name[:cut]
	}
	return name
}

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
