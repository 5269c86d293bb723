package conformance

import (
	"fmt"
	"strings"
)

const matrixSetUp = `pi 1
# The matrix of the SYCL conformance suite's usm_api tests: six operations, in four forms, on each kind of memory.
plain = buffer(64)
host = piextUSMHostAlloc(64)
shared = piextUSMSharedAlloc(64)
dev = piextUSMDeviceAlloc(64)
marks = piextUSMHostAlloc(40)
old = data(u32(7)*8)
source = data(u32(1, 2, 3, 4, 5, 6, 7, 8))
write(plain+32, source)
write(host+32, source)
write(shared+32, source)
write(dev+32, source)
`

// usmMatrix writes out the 176 cases. Each works on the first half of an allocation, and copies from a second half.
func usmMatrix() string {
	type operation struct{ name, call, result string }
	kinds := []string{"plain", "host", "shared", "dev"}
	var text strings.Builder
	text.WriteString(matrixSetUp)
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	number := 0
	for _, to := range kinds {
		var operations []operation
		for _, from := range kinds {
			call := fmt.Sprintf("piextUSMEnqueueMemcpy(%s, %s+32, 32", to, from)
			// SYCL's copy counts elements and its memcpy bytes. Both reach PI as one call.
			operations = append(operations, operation{"copy from " + from, call, "source"}, operation{"memcpy from " + from, call, "source"})
		}
		if to != "plain" {
			operations = append(operations,
				operation{"fill", "piextUSMEnqueueFill(" + to + ", u32(9), 32", "u32(9)*8"},
				operation{"memset", "piextUSMEnqueueMemset(" + to + ", 42, 32", "u8(42)*32"},
				operation{"prefetch", "piextUSMEnqueuePrefetch(" + to + ", 32", "old"},
				operation{"mem_advise", "piextUSMEnqueueMemAdvise(" + to + ", 32, RESET", "old"})
		}
		for _, op := range operations {
			for form, dependencies := range []int{0, 0, 1, 10} {
				number++
				line("\n# %d: %s on %s memory, after %d kernels\nwrite(%[3]s, old)", number, op.name, to, dependencies)
				events := make([]string, dependencies)
				for i := range events {
					events[i] = fmt.Sprintf("k%d_%d", number, i)
					line("%s = piEnqueueKernelLaunch(slow_write, 1, args=[marks+%d, %d, 100])", events[i], 4*i, number)
				}
				call, waits := op.call, "["+strings.Join(events, ", ")+"]"
				if op.name != "mem_advise" {
					call += ", wait_list=" + waits
				} else if dependencies > 0 { // advice takes no wait list
					line("piEventsWait(%s)", waits)
				}
				if line("e%d = %s)", number, call); form == 0 {
					line("piQueueFinish()")
				} else {
					line("piEventsWait(e%d)", number)
				}
				if line("expect(%s, %s)", to, op.result); dependencies > 0 {
					line("expect(marks, u32(%d)*%d)", number, dependencies)
				}
			}
		}
	}
	return text.String()
}
