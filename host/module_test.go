package host_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
)

const (
	opUnreachable = 0x00
	opEnd         = 0x0B
	typeI32       = 0x7F
)

// sized puts a length, which must be under 128, before some bytes.
func sized(parts ...[]byte) []byte {
	all := slices.Concat(parts...)
	return append([]byte{byte(len(all))}, all...)
}

// module assembles a guest that imports at most one function, of type (i32) -> i32.
func module(importModule, importName, export string, body ...byte) []byte {
	section := func(id byte, parts ...[]byte) []byte { return append([]byte{id}, sized(parts...)...) }
	var imports []byte
	start := byte(0)
	if importModule != "" {
		imports, start = section(2, []byte{1}, sized([]byte(importModule)), sized([]byte(importName)), []byte{0, 1}), 1
	}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(1, []byte{2, 0x60, 0, 0, 0x60, 1, typeI32, 1, typeI32}),
		imports,
		section(3, []byte{1, 0}),
		section(7, []byte{1}, sized([]byte(export)), []byte{0, start}),
		section(10, []byte{1}, sized([]byte{0}, body, []byte{opEnd})))
}

func TestModulesThatCannotRun(t *testing.T) {
	good := module("pihost_pi_v1", "piQueueFlush", "_start")
	for name, c := range map[string]struct {
		module  []byte
		verdict host.Verdict
		message string
	}{
		"good":            {good, host.Exited, ""},
		"empty":           {nil, host.NotRun, "not a WebAssembly module"},
		"cut off":         {good[:len(good)-3], host.NotRun, "not a valid WebAssembly module"},
		"another ABI":     {module("pihost_pi_v2", "piQueueFlush", "_start"), host.NotRun, `built for the ABI "pihost_pi_v2", and this pihost has "pihost_pi_v1"`},
		"unknown call":    {module("pihost_pi_v1", "piMemImageCreate", "_start"), host.NotRun, `imports "piMemImageCreate"`},
		"unknown module":  {module("env", "malloc", "_start"), host.NotRun, `imports "malloc" from "env"`},
		"unknown in WASI": {module("wasi_snapshot_preview1", "fork", "_start"), host.NotRun, `"fork"`},
		"wrong signature": {module("pihost_pi_v1", "piEventsWait", "_start"), host.NotRun, "piEventsWait as (i32) -> (i32), and it is (i32, i32) -> (i32)"},
		"no entry point":  {module("", "", "main"), host.NotRun, "exports no _start"},
		"trap":            {module("", "", "_start", opUnreachable), host.Trapped, "the guest trapped: unreachable"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := host.Run(t.Context(), c.module, host.Config{Backends: []string{host.Mock}, CacheDir: host.NoCache})
			if result.Verdict != c.verdict || !strings.Contains(result.Message, c.message) || (err != nil) != (c.verdict == host.NotRun) {
				t.Errorf("got %v, %q, %v; want %v, %q", result.Verdict, result.Message, err, c.verdict, c.message)
			}
		})
	}
}

func TestCompileCacheIsUsedBoundedAndMended(t *testing.T) {
	config := host.Config{Backends: []string{host.Mock}, CacheDir: t.TempDir()}
	run := func(binary []byte) []string {
		t.Helper()
		if result, _ := host.Run(t.Context(), binary, config); result.Verdict != host.Exited {
			t.Fatal(result.Message)
		}
		files, _ := filepath.Glob(filepath.Join(config.CacheDir, "*", "wasm", "*", "*"))
		return files
	}
	first, second := module("", "", "_start"), module("pihost_pi_v1", "piQueueFlush", "_start")
	files := run(first)
	if len(files) != 1 {
		t.Fatalf("the cache holds %q", files)
	}
	compiled, _ := os.ReadFile(files[0])
	before, _ := os.Stat(files[0])
	run(first)
	if after, _ := os.Stat(files[0]); !os.SameFile(before, after) {
		t.Error("the guest was compiled again")
	}

	if err := os.WriteFile(files[0], compiled[:len(compiled)/2], 0o600); err != nil {
		t.Fatal(err)
	}
	run(first)
	run(first)
	if mended, _ := os.ReadFile(files[0]); !bytes.Equal(mended, compiled) {
		t.Error("a damaged entry was not replaced")
	}

	config.CacheLimit = 32 << 10 // folders count as 4 KiB each
	if left := run(second); len(left) != 1 || left[0] == files[0] {
		t.Errorf("with room for one guest, the cache holds %q", left)
	}
}
