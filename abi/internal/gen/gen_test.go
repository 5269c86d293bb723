package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

const moduleRoot = "../../.."

var release = flag.Bool("release", false, "add new calls and constants to abi/released.txt")

func TestGeneratedFilesAreFresh(t *testing.T) {
	for path := range outputs {
		want, err := render(path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(filepath.Join(moduleRoot, path))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run go generate ./abi (%v)", path, err)
		}
	}
}

// promises lists all that a compiled guest relies on, a line each.
func promises() []string {
	var lines []string
	for i := range spec.Calls {
		c := &spec.Calls[i]
		var params []string
		for _, p := range c.Params {
			params = append(params, fmt.Sprintf("%s%s:%d", [...]string{"", "in ", "out "}[p.Mode], p.Type.C, p.Type.Size))
		}
		lines = append(lines, fmt.Sprintf("%s.%s(%s) waits=%t", abi.Module, c.Name, strings.Join(params, ", "), c.Waits))
	}
	for _, e := range spec.Enums {
		for _, v := range e.Values {
			lines = append(lines, fmt.Sprintf("%s:%d %s = %d", e.Type.C, e.Type.Size, v.Name, v.Number))
		}
	}
	return lines
}

func TestReleasedABIIsKept(t *testing.T) {
	path := filepath.Join(moduleRoot, "abi/released.txt")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	current := promises()
	for _, line := range released {
		if !slices.Contains(current, line) {
			t.Errorf("released, and now changed or gone: %s", line)
		}
	}
	if *release && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range current {
		if !slices.Contains(released, line) {
			t.Errorf("new: %s\n\trecord it with: go test ./abi/internal/gen -release", line)
		}
	}
}
