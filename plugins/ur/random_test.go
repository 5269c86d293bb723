package ur_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// randomProgram works on cells of shared memory from three queues, with only the wait lists
// that each cell needs, and now and then checks one cell while the others are in use.
func randomProgram(seed uint64, steps int) string {
	const cells = 24
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("pi 1\nq0 = piQueueCreate()\np = piextUSMSharedAlloc(%d)\nwrite(p, u32(0)*%d)", 4*cells, cells)
	line("q1 = piQueueCreate(flags=OUT_OF_ORDER_EXEC_MODE_ENABLE)\nq2 = piQueueCreate(flags=OUT_OF_ORDER_EXEC_MODE_ENABLE)\ne0 = piEventCreate()")
	var values, lastUse [cells]int
	for step := 1; step <= steps; step++ {
		q, cell, other := random.IntN(3), random.IntN(cells), random.IntN(cells)
		switch choice := random.IntN(100); {
		case choice < 5: // with no events, but for the last
			for range random.IntN(100) {
				line("piEnqueueKernelLaunch(q0, add, 1, args=[p+%d, 1], wait_list=e%d)", 4*cell, lastUse[cell])
				values[cell]++
			}
			line("e%d = piEnqueueEventsWait(q0, wait_list=e%d)", step, lastUse[cell])
		case choice < 40:
			line("e%d = piEnqueueKernelLaunch(q%d, add, 1, args=[p+%d, %[1]d], wait_list=e%[4]d)", step, q, 4*cell, lastUse[cell])
			values[cell] += step
		case choice < 50:
			line("e%d = piEnqueueKernelLaunch(q%d, slow_write, 1, args=[p+%d, %[1]d, 50000], wait_list=e%[4]d)", step, q, 4*cell, lastUse[cell])
			values[cell] = step
		case choice < 60:
			line("e%d = piextUSMEnqueueFill(q%d, p+%d, u32(%[1]d), 4, wait_list=e%[4]d)", step, q, 4*cell, lastUse[cell])
			values[cell] = step
		case choice < 92 && cell != other:
			line("e%d = piextUSMEnqueueMemcpy(q%d, p+%d, p+%d, 4, wait_list=[e%d, e%d])", step, q, 4*cell, 4*other, lastUse[cell], lastUse[other])
			values[cell], lastUse[other] = values[other], step
		case choice < 96:
			line("e%d = piEnqueueEventsWaitWithBarrier(q%d, wait_list=e%d)", step, q, lastUse[cell])
		default:
			line([]string{"piEventsWait(e%d)", "piEventGetInfo(e%d, COMMAND_EXECUTION_STATUS) until value=COMPLETE"}[choice%2], lastUse[cell])
			line("expect(p+%d, u32(%d))\nwrite(p+%[1]d, u32(%[3]d))", 4*cell, values[cell], step)
			values[cell] = step
			continue
		}
		lastUse[cell] = step
	}
	line("piQueueFinish(q0)\npiQueueFinish(q1)\npiQueueFinish(q2)")
	for cell, value := range values {
		line("expect(p+%d, u32(%d))", 4*cell, value)
	}
	return text.String()
}

func TestRandomPrograms(t *testing.T) {
	for seed, prefix := range prefixes(t) {
		path := filepath.Join(t.TempDir(), "random.pi")
		if err := os.WriteFile(path, []byte(randomProgram(uint64(seed), 5000)), 0o666); err != nil {
			t.Fatal(err)
		}
		run := exec.Command(programs+"/pihost", "run", "--timeout", "1m", "--backend", "ur,loader="+prefix, path)
		run.Env = []string{"PIHOST_CACHE=off"}
		if output, err := run.CombinedOutput(); err != nil {
			t.Errorf("seed %d on %s: %v\n%s", seed, prefix, err, output)
		}
	}
}
