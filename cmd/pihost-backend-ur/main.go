// Command pihost-backend-ur is pihost's backend for Unified Runtime. pihost starts it.
package main

import (
	"os"
	"runtime"

	"github.com/pihost/pihost/plugins/serve"
	"github.com/pihost/pihost/plugins/ur"
)

// The backend must not get the main thread, whose C heap lies below 4 GiB. A CPU
// device takes USM from that heap, and such an address would name guest memory.
func init() { runtime.LockOSThread() }

func main() {
	// The current folder is the guest's own cache.
	os.Setenv("CUDA_CACHE_PATH", "/proc/self/cwd")
	serve.Main(ur.New, serve.Access{
		Read: append(serve.Libraries(),
			"/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/driver/nvidia*", "/proc/devices", "/proc/modules", "/proc/sys/vm",
			"/sys/devices", "/sys/bus/pci", "/sys/class/drm", "/sys/module/nvidia*", "/dev/urandom"),
		// Intel's CPU runtime loads its compiler and its built-in functions when it first builds a program.
		BesideLibraries: []string{"*.so*", "*.rtl", "cllibrary*.o", "cl.cfg"},
		Write:           []string{"/dev/dri/renderD*", "/dev/kfd", "/dev/nvidia*", "/dev/dxg", "/dev/null", "/proc/self/task"},
	})
}
