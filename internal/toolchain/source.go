package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/sdk"
)

var languages = map[string]sdk.Language{".go": sdk.Go, ".c": sdk.C, ".cpp": sdk.C, ".cc": sdk.C, ".cxx": sdk.C, ".rs": sdk.Rust}

// IsSource reports whether path is for [Builder.Guest]: a folder, or a file named as source code.
func IsSource(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || languages[filepath.Ext(path)] != "")
}

// source is a guest before it is built. Its paths are absolute, so that none reads as an option.
type source struct {
	language sdk.Language
	// project is the folder that was named, or that holds the file that was.
	project string
	// files are what the compiler is given, all in one folder.
	files []string
	// whole says that the folder was named.
	whole bool
}

func (s source) folder() string { return filepath.Dir(s.files[0]) }

// ownSDK is the project's copy of the SDK, if it has one that holds the given file.
func (s source) ownSDK(file string) (dir string, found bool) {
	dir = filepath.Join(s.project, sdk.Folder)
	return dir, exists(filepath.Join(dir, file))
}

func openSource(path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	folder := path
	if !info.IsDir() {
		folder = filepath.Dir(path)
	}
	// The go command knows its folder only by the path that has no links.
	absolute, err := filepath.Abs(folder)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return source{}, err
	}
	if !info.IsDir() {
		s := source{language: languages[filepath.Ext(path)], project: absolute, files: []string{filepath.Join(absolute, filepath.Base(path))}}
		if s.language == "" {
			return s, fmt.Errorf("%s is not a folder, or a Go, C, C++, Rust or CUDA file", path)
		}
		if s.language == sdk.Rust && filepath.Base(s.project) == "src" {
			s.project = filepath.Dir(s.project)
		}
		return s, nil
	}

	s := source{project: absolute, whole: true}
	for _, main := range []string{"src/main.rs", "main.rs"} {
		if main = filepath.Join(absolute, main); exists(main) {
			s.language, s.files = sdk.Rust, []string{main}
			return s, nil
		}
	}
	files, err := filesIn(absolute)
	if err != nil {
		return s, err
	}
	for _, language := range []sdk.Language{sdk.Go, sdk.C} {
		s.language = language
		if s.files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return languages[filepath.Ext(file)] != language }); len(s.files) > 0 {
			return s, nil
		}
	}
	return s, fmt.Errorf("%s holds no guest: no Go, C or C++ file, and no main.rs", path)
}

// filesIn leaves out hidden files, such as an editor's.
func filesIn(dir string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files, err
}

// readSource refuses a device or a pipe, which might never end.
func readSource(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}
