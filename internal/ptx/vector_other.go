//go:build !amd64

package ptx

// Other processors have no handlers in assembly.

func vectorise([]instr) {}

func runVectors(_ *warp, _ *instr, pc, _ int32, _ mask) (stoppedAt int, done uint64) {
	return int(pc), 0
}
