package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/plugins/serve"
)

func TestMain(m *testing.M) {
	host.Main()
	switch filepath.Base(os.Args[0]) {
	case rogueName:
		serve.Main(newRogue, serve.Access{Read: []string{"/proc/self"}})
	case oldKernelName:
		hideLandlock()
		supervise()
	case supervisorName:
		supervise()
	}
	os.Exit(m.Run())
}

// alias returns a path by which this program plays another part.
func alias(t *testing.T, name string) string {
	program, err := os.Executable()
	path := filepath.Join(t.TempDir(), name)
	if err := errors.Join(err, os.Symlink(program, path)); err != nil {
		t.Fatal(err)
	}
	return path
}

// eventually waits for something that another process does.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func readFile(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func probe(t testing.TB) []byte { return guesttest.Go(t, "testdata/guests/probe") }

func TestKernelsGiveTheHashesOfANativeRun(t *testing.T) {
	module := guesttest.C(t, "testdata/kernels/run_kernel.c")
	ptx, expected := readFile(t, "../testdata/kernels/kernels.ptx"), readFile(t, "../testdata/kernels/expected.txt")
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		for want := range strings.Lines(expected) {
			out := target.Run(t, module, host.Config{Args: []string{"run_kernel", strings.Fields(want)[0]}, Stdin: strings.NewReader(ptx)})
			if out.MustSucceed(t); out.Stdout != want {
				t.Errorf("got %q, want %q", out.Stdout, want)
			}
		}
	})
}

// More commands than the window and the ring hold, so that both fill and drain.
func TestManyCommandsKeepTheirOrder(t *testing.T) {
	module := probe(t)
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		out := target.Run(t, module, host.Config{Args: []string{"probe", "fill", "20000"}})
		if out.MustBeClean(t); out.Stdout != "19999\n" {
			t.Errorf("got %q", out.Stdout)
		}
	})
}

func TestGuestHasTheRealClock(t *testing.T) {
	before := time.Now().Unix()
	out := guesttest.Unchecked.Run(t, probe(t), host.Config{Args: []string{"probe", "clock"}})
	if got, _ := strconv.ParseInt(strings.TrimSpace(out.Stdout), 10, 64); got < before || got > time.Now().Unix() {
		t.Errorf("the guest's clock says %q, and ours %d", out.Stdout, before)
	}
}
