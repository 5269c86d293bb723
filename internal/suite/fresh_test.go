package suite

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/internal/guesttest"
)

var update = flag.Bool("update", false, "rebuild the guests in testdata/regressions")

const moduleRoot = "../.."

// sourceStamp is a wasm custom section with a hash of a guest's sources. The
// generated pi_abi.h is left out: what a guest uses of it can never change.
func sourceStamp(t *testing.T, source string) []byte {
	hash := sha256.New()
	for _, path := range []string{source, "testdata/regressions/src/report.h", "guests/c/include/pi.h"} {
		text, err := os.ReadFile(filepath.Join(moduleRoot, path))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(hash, "%d\n%s", len(text), text)
	}
	const name = "pihost.sources"
	return slices.Concat([]byte{0, byte(1 + len(name) + sha256.Size), byte(len(name))}, []byte(name), hash.Sum(nil))
}

// The check compares sources rather than code, so it needs no compiler and holds for any.
func TestRegressionsAreFresh(t *testing.T) {
	guests, _ := filepath.Glob(moduleRoot + "/testdata/regressions/*.wasm")
	sources, _ := filepath.Glob(moduleRoot + "/testdata/regressions/src/*.c")
	if len(sources) == 0 || (len(guests) != len(sources) && !*update) {
		t.Errorf("testdata/regressions has %d sources and %d guests", len(sources), len(guests))
	}
	for _, path := range sources {
		source := strings.TrimPrefix(path, moduleRoot+"/")
		guest := filepath.Join(path, "../..", strings.TrimSuffix(filepath.Base(path), ".c")+".wasm")
		stamp := sourceStamp(t, source)
		if *update {
			if err := os.WriteFile(guest, append(guesttest.C(t, source), stamp...), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if module, _ := os.ReadFile(guest); !bytes.HasSuffix(module, stamp) {
			t.Errorf("%s changed since its guest was built: run go test ./internal/suite -run %s -update", source, t.Name())
		}
	}
}
