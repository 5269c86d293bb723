package suite

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
// both. A guest that one of the descriptions uses is no test by itself.
func Load(paths []string) ([]Case, error) {
	var files []string
	for _, path := range paths {
		found, err := filesAt(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	described, taken := map[string][]Case{}, map[string]bool{}
	for _, path := range files {
		if !hasSuffix(path, ".toml") {
			continue
		}
		cases, err := loadDescription(path)
		if err != nil {
			return nil, err
		}
		for _, c := range cases {
			taken[c.guest.path()] = true
		}
		described[path] = cases
	}
	var cases []Case
	for _, path := range files {
		if taken[path] {
			continue
		}
		if taken[path] = true; described[path] != nil {
			cases = append(cases, described[path]...)
			continue
		}
		c, err := bareCase(path)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// filesAt returns path itself or, for a folder, the descriptions and guests beneath it.
func filesAt(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		// Editors and macOS leave hidden files beside the real ones.
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case hasSuffix(name, guestSuffix), hasSuffix(name, textSuffix), hasSuffix(name, descriptionSuffix):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no test: no *%s, *%s or *%s", path, descriptionSuffix, guestSuffix, textSuffix)
	}
	slices.Sort(files)
	return files, err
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
	return Case{Name: path, guest: guest, asks: asks, Expect: Passed}, err
}

func hasSuffix(name, suffix string) bool { return trimSuffix(name, suffix) != name }

// trimSuffix ignores letter case.
func trimSuffix(name, suffix string) string {
	if cut := len(name) - len(suffix); cut >= 0 && strings.EqualFold(name[cut:], suffix) {
		return name[:cut]
	}
	return name
}
