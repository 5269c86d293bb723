package guesttest

import (
	"os"
	"sync"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/plugins"
)

// Target is one way to run a guest.
type Target struct {
	Name    string
	GPU     bool // real hardware rather than the mock
	Options plugins.Options
}

// The targets that tests name. None uses managed memory on real hardware.
var (
	Checking  = Target{Name: "mock", Options: plugins.Options{Check: true, Shared: plugins.SharedManaged}}
	Unchecked = Target{Name: "mock-unchecked-plain", Options: plugins.Options{Shared: plugins.SharedPlain}}
	GPU       = Target{Name: "gpu", GPU: true, Options: plugins.Options{Check: true, Shared: plugins.SharedPlain}}
)

// Targets lists every target. Those on real hardware skip where there is none.
// With -short there is only the one that is most like a GPU, where the most runs at once.
func Targets() []Target {
	if testing.Short() {
		return []Target{Unchecked}
	}
	return []Target{
		Checking,
		{Name: "mock-plain", Options: plugins.Options{Check: true, Shared: plugins.SharedPlain}},
		{Name: "mock-unchecked", Options: plugins.Options{Shared: plugins.SharedManaged}},
		Unchecked,
		{Name: "mock-sync", Options: plugins.Options{Check: true, Sync: true}},
		GPU,
		{Name: "gpu-sync", GPU: true, Options: plugins.Options{Sync: true, Shared: plugins.SharedPlain}},
	}
}

// Each runs test on every target, as parallel subtests.
func Each(t *testing.T, test func(*testing.T, Target)) {
	for _, target := range Targets() {
		t.Run(target.Name, func(t *testing.T) {
			t.Parallel()
			test(t, target)
		})
	}
}

// Backend returns the name or path of the target's backend. The test skips if
// that needs a GPU and there is none; a GPU that fails is the test's to report.
func (target Target) Backend(t testing.TB) string {
	t.Helper()
	if !target.GPU {
		return host.Mock
	}
	if _, err := os.Stat("/dev/nvidiactl"); err != nil {
		t.Skipf("no NVIDIA GPU: %v", err)
	}
	if os.Getenv(PrebuiltEnv) != "" {
		return host.CUDA
	}
	path, err := buildCUDABackend()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildCUDABackend = sync.OnceValues(func() (string, error) {
	const name = "pihost-backend-cuda"
	return cached(name, func(w workspace, out string) error {
		_, err := w.run(nil, "go", "build", "-buildvcs=false", "-o", out, "./cmd/"+name)
		return err
	})
})
