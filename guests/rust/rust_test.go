package rust_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/toolchain"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

// build takes warnings for errors. The SDK is embedded, so a change to it reruns the tests.
func build(t *testing.T, cache, source string) ([]byte, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("compiles the Rust SDK")
	}
	builder := toolchain.Builder{CacheDir: cache, Note: func(text string) { t.Error(text) }}
	module, err := builder.Guest(t.Context(), source)
	if _, missing := errors.AsType[*toolchain.MissingError](err); missing {
		t.Skip(err)
	}
	return module, err
}

// copyOf lays out a guest with the example's PTX, and no CUDA file to rebuild it from.
func copyOf(t *testing.T, main string) (dir string) {
	dir = t.TempDir()
	for _, name := range []string{main, "examples/saxpy/kernel.ptx"} {
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(name)), text, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSDK(t *testing.T) {
	t.Parallel()
	cache, dir := t.TempDir(), copyOf(t, "testdata/main.rs")
	module, err := build(t, cache, dir)
	if err != nil {
		t.Fatal(err)
	}
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		out := target.Run(t, module, host.Config{})
		if out.MustSucceed(t); out.Stdout != "passed\n" {
			t.Errorf("printed %q", out.Stdout)
		}
	})

	t.Run("races do not compile", func(t *testing.T) {
		text, err := os.ReadFile("testdata/races.rs")
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "main.rs"), text, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		_, err = build(t, cache, dir)
		if err == nil {
			t.Fatal("it compiled")
		}
		for line := range strings.Lines(string(text)) {
			// rustc quotes the lines that it refuses.
			if strings.Contains(line, "// refused") && !strings.Contains(err.Error(), strings.TrimSpace(line)) {
				t.Errorf("not refused: %s%v", line, err)
			}
		}
	})
}
