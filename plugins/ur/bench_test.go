package ur_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pihost/pihost/internal/guesttest"
)

// BenchmarkAgainstNative runs testdata/bench.c natively and as a guest, in turn,
// and prints the best time of each. Give it -benchtime 10x or so.
func BenchmarkAgainstNative(b *testing.B) {
	const target = 1.3
	prefix, folder := prefixes(b)[0], b.TempDir()
	guest := filepath.Join(folder, "bench.wasm")
	image, err := os.ReadFile("../../internal/pitext/stock.spv")
	if err = cmp.Or(err, os.WriteFile(guest, guesttest.C(b, "plugins/ur/testdata/bench.c"), 0o666)); err != nil {
		b.Fatal(err)
	}
	direct := native(b, prefix, "bench", folder)
	var rows []string
	best := [2]map[string]float64{{}, {}}
	for b.Loop() {
		for side, args := range [][]string{direct.Args, {programs + "/pihost", "run", "--backend", "ur,loader=" + prefix, guest}} {
			var said bytes.Buffer
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Env, cmd.Stdin, cmd.Stderr = direct.Env, bytes.NewReader(image), &said
			output, err := cmd.Output()
			if err != nil {
				b.Fatalf("%v: %v\n%s", args, err, &said)
			}
			rows = nil
			for line := range strings.Lines(string(output)) {
				var row string
				var nanoseconds float64
				if _, err := fmt.Sscan(line, &row, &nanoseconds); err != nil {
					b.Fatal(err)
				}
				rows, best[side][row] = append(rows, row), min(nanoseconds, cmp.Or(best[side][row], nanoseconds))
			}
		}
	}
	fmt.Printf("\n| Row | Native | Guest | Ratio | Within %vx |\n|---|--:|--:|--:|---|\n", target)
	for _, row := range rows {
		ratio := best[1][row] / best[0][row]
		fmt.Printf("| %s | %.1f µs | %.1f µs | %.2f | %s |\n", row, best[0][row]/1e3, best[1][row]/1e3, ratio, map[bool]string{true: "met", false: "missed"}[ratio <= target])
	}
}
