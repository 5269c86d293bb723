// Command pihost-backend-cuda is pihost's backend for NVIDIA GPUs. pihost starts it.
package main

import (
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda"
	"github.com/pihost/pihost/plugins/cuda/libcuda"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/serve"
)

func main() { serve.Main(open) }

func open(host plugins.Host, options plugins.Options) (plugins.Backend, error) {
	drv, err := libcuda.Open()
	if err != nil {
		return nil, err
	}
	return cuda.New(drv, host, options, cuda.Config{Capture: profile.Capture})
}
