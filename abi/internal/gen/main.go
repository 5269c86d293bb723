// Command gen writes every file that derives from the ABI's description.
//
//	go generate ./abi
package main

import (
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const notice = "Code generated from abi/spec by go generate ./abi. DO NOT EDIT."

// outputs maps each generated file, by its path from the module's root, to what writes it.
var outputs = map[string]func(*writer){
	"abi/constants_gen.go":             goConstants,
	"abi/spec/ids_gen.go":              callIDs,
	"internal/session/dispatch_gen.go": dispatch,
	"guests/go/raw/calls_gen.go":       goBindings,
	"guests/c/include/pi_abi.h":        cBindings,
	"guests/rust/src/raw.rs":           rustBindings,
	"docs/abi-reference.md":            reference,
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen MODULE_ROOT")
	}
	for path := range outputs {
		text, err := render(path)
		if err == nil {
			err = os.WriteFile(filepath.Join(os.Args[1], path), text, 0o666)
		}
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func render(path string) ([]byte, error) {
	var w writer
	outputs[path](&w)
	if strings.HasSuffix(path, ".go") {
		return format.Source([]byte("// " + notice + "\n\n" + w.String()))
	}
	return []byte(w.String()), nil
}

type writer struct{ strings.Builder }

func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(w, format+"\n", args...)
}
