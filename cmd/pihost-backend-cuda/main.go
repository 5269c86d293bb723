// Command pihost-backend-cuda is pihost's backend for NVIDIA GPUs. pihost starts it.
package main

import (
	"os"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda"
	"github.com/pihost/pihost/plugins/cuda/libcuda"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/serve"
)

func main() {
	// The current folder is the guest's own cache, even if the backend was started ahead of its guest.
	os.Setenv("CUDA_CACHE_PATH", "/proc/self/cwd")
	serve.Main(open, serve.Access{
		Read: append(serve.Libraries(),
			"/proc/self", "/proc/driver/nvidia*", "/proc/cpuinfo", "/proc/meminfo", "/proc/devices", "/proc/modules", "/proc/sys/vm",
			"/sys/devices", "/sys/bus/pci", "/sys/module/nvidia*", "/dev/urandom"),
		// The driver names its threads through /proc. /dev/dxg is the GPU under WSL, and nvgpu and nvmap on Jetson.
		Write: []string{"/dev/nvidia*", "/dev/dxg", "/dev/nvgpu/*/*", "/dev/nvmap", "/dev/null", "/proc/self/task"},
	})
}

func open(host plugins.Host, options plugins.Options) (plugins.Backend, error) {
	drv, err := libcuda.Open()
	if err != nil {
		return nil, err
	}
	return cuda.New(drv, host, options, cuda.Config{Capture: profile.Capture})
}
