// Package scaffold starts a guest's project from one of the examples.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pihost/pihost/internal/sdk"
)

// Languages lists what [Create] takes.
var Languages = []string{string(sdk.Go), string(sdk.C), string(sdk.Rust)}

// cargoManifest is for editors, and for a guest that grows to need other crates.
const cargoManifest = `[package]
name = "guest"
version = "0.1.0"
edition = "2021"

[dependencies]
pihost = { path = "` + sdk.Folder + `" }
`

// Create writes a working guest, its kernel and a copy of the SDK into dir,
// which must hold nothing but hidden files.
func Create(language sdk.Language, dir string) error {
	files := sdk.Files{}
	switch language {
	case sdk.Go:
		files.Add("", "guests/examples/vectoradd")
		files["go.mod"] = sdk.GoMod("guest", "./"+sdk.Folder)
	case sdk.C:
		files.Add("", "guests/examples/reduce")
		files.Add("", "guests/examples/check.h")
		files["main.c"] = bytes.Replace(files["main.c"], []byte("../check.h"), []byte("check.h"), 1)
	case sdk.Rust:
		files.Add("src", "guests/rust/examples/saxpy")
		files["Cargo.toml"] = []byte(cargoManifest)
	default:
		return fmt.Errorf("there is no SDK for %q: the languages are %s", language, strings.Join(Languages, ", "))
	}
	for name, content := range sdk.Of(language) {
		files[sdk.Folder+"/"+name] = content
	}
	if err := checkEmpty(dir); err != nil {
		return err
	}
	return files.Write(dir)
}

func checkEmpty(dir string) error {
	if dir == "" {
		return errors.New("the folder's name is empty")
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return fmt.Errorf("%s is not empty: it holds %s", dir, entry.Name())
		}
	}
	return err
}
