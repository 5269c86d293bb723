// Package sdk lays out the guest SDKs that pihost carries, so that a guest
// builds with no checkout and no network.
package sdk

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pihost/pihost"
)

// Language is one that has an SDK. C stands for C++ too.
type Language string

// The languages.
const (
	Go   Language = "go"
	C    Language = "c"
	Rust Language = "rust"
)

// Folder is where a project keeps its copy of an SDK.
const Folder = "sdk"

const (
	goModule  = "github.com/pihost/pihost"
	goVersion = "1.27.0"
)

// GoMod is the go.mod of a guest whose copy of the SDK is at a path that is already quoted, if it needs to be.
func GoMod(name, sdkPath string) []byte {
	return []byte("module " + name + "\n\ngo " + goVersion + "\n\nrequire " + goModule + " v0.0.0\n\nreplace " + goModule + " => " + sdkPath + "\n")
}

// Files maps slash-separated paths to contents.
type Files map[string][]byte

// Of returns a language's SDK. Go's is a module with no dependencies.
func Of(language Language) Files {
	files := Files{}
	switch language {
	case Go:
		files["go.mod"] = []byte("module " + goModule + "\n\ngo " + goVersion + "\n")
		files.Add("abi", "abi")
		files.Add("guests/go", "guests/go")
	case C:
		files.Add("", "guests/c/include")
	case Rust:
		files.Add("", "guests/rust/Cargo.toml")
		files.Add("src", "guests/rust/src")
	}
	return files
}

// Add puts a file of [pihost.Sources], or the contents of a folder there, into the folder to.
func (f Files) Add(to, from string) {
	err := fs.WalkDir(pihost.Sources, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		inner, inFolder := strings.CutPrefix(name, from+"/")
		if !inFolder {
			inner = entry.Name()
		}
		f[path.Join(to, inner)], err = pihost.Sources.ReadFile(name)
		return err
	})
	if err != nil {
		panic(err) // the path is not embedded
	}
}

// Write puts the files under dir, and leaves alone those that are there already with the same content.
func (f Files) Write(dir string) error {
	for name, content := range f {
		file := filepath.Join(dir, name)
		if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
