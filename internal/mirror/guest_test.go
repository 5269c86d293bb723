package mirror_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock"
)

const guestPackage = "internal/mirror/testdata/guest"

// losing lists the guest's scenarios that each try one way to lose a write.
var losing = []string{
	"round-trip", "other-allocation", "same-chunk", "stored-pointer",
	"recycled", "gated", "polled", "copies", "files", "advice",
}

func play(t testing.TB, target guesttest.Target, config host.Config, arguments ...string) guesttest.Outcome {
	t.Helper()
	dir := t.TempDir()
	config.Dirs = []host.Dir{{Path: dir}}
	config.Args = []string{"guest", "-dir", dir}
	if target.GPU {
		// Long enough for the guest's writes to land while a kernel really runs.
		config.Args = append(config.Args, "-delay=200000")
	}
	config.Args = append(config.Args, arguments...)
	out := target.Run(t, guesttest.Go(t, guestPackage), config)
	out.MustSucceed(t)
	return out
}

func TestNoWriteIsLost(t *testing.T) {
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) { play(t, target, host.Config{}, losing...) })
}

func TestNoWriteIsLostOnOtherSystems(t *testing.T) {
	on := func(target guesttest.Target, systems ...system) {
		t.Run(target.Name, func(t *testing.T) {
			target.Backend(t)
			if os.Getenv(guesttest.SaveEnv) != "" {
				t.Skip("TestNoWriteIsLost saves the same guest")
			}
			if !target.GPU && currentSystem() == "" {
				shareGuest(t)
			}
			onSystems(t, func(t *testing.T) { play(t, target, host.Config{}, losing...) }, systems...)
		})
	}
	if testing.Short() { // another user must compile the guest again
		on(guesttest.Unchecked, oneCore, refused)
	} else {
		on(guesttest.Unchecked, oneCore, ordinaryUser, refused)
	}
	on(guesttest.GPU, oneCore, refused)
}

// shareGuest builds the guest for an ordinary user, who may be unable to reach the checkout.
func shareGuest(t *testing.T) {
	dir, err := os.MkdirTemp("", "pihost-guests")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	t.Setenv(guesttest.SaveEnv, dir)
	guesttest.Go(t, guestPackage)
	t.Setenv(guesttest.SaveEnv, "")
	t.Setenv(guesttest.PrebuiltEnv, dir)
}

func TestAdviceChangesPlacement(t *testing.T) {
	for _, target := range []guesttest.Target{guesttest.Unchecked, guesttest.GPU} {
		t.Run(target.Name, func(t *testing.T) {
			newPagedRig(t)
			play(t, target, host.Config{}, fmt.Sprint("-size=", 8*mib), "placement").MustBeClean(t)
		})
	}
}

func TestPrefetchMovesData(t *testing.T) {
	newPagedRig(t)
	for scenario, want := range map[string][]string{"prefetch": {fmt.Sprint("stored ", 8*mib)}, "no-prefetch": nil} {
		out := play(t, guesttest.Unchecked, withSpy(t), fmt.Sprint("-size=", 8*mib), scenario)
		if !slices.Equal(out.Warnings, want) {
			t.Errorf("with %s the backend said %q, want %q", scenario, out.Warnings, want)
		}
	}
}

func TestNoWriteIsLostWhenCompared(t *testing.T) {
	onSystems(t, func(t *testing.T) {
		if out := play(t, guesttest.Unchecked, withSpy(t), losing...); !slices.Contains(out.Warnings, fmt.Sprint("stored ", mib)) {
			t.Error("nothing was mirrored")
		}
	}, refused)
}

// spyName is the name under which this program is a backend: the mock, which
// mirrors even what cannot be paged, and warns of each store.
const spyName = "pihost-backend-spy"

func withSpy(t *testing.T) host.Config {
	self, err := os.Executable()
	must(t, err)
	path := filepath.Join(t.TempDir(), spyName)
	must(t, os.Symlink(self, path))
	return host.Config{Backends: []string{path}}
}

type spy struct {
	plugins.Backend
	plugins.Mirror
	plugins.Relocator
	host plugins.Host
}

func newSpy(h plugins.Host, options plugins.Options) (plugins.Backend, error) {
	backend, err := mock.New(h, options)
	if err != nil {
		return nil, err
	}
	return spy{backend, backend.(plugins.Mirror), backend.(plugins.Relocator), h}, nil
}

func (s spy) Allocate(a plugins.Allocation) (plugins.Placement, error) {
	a.Paged = true
	return s.Backend.Allocate(a)
}

func (s spy) Store(t plugins.Transfer, twin []byte) error {
	s.host.Warn(fmt.Sprint("stored ", t.Size))
	return s.Mirror.Store(t, twin)
}
