package host_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

const superviseVariable = "PIHOST_TEST_SUPERVISE"

func TestMain(m *testing.M) {
	host.Main()
	if path := os.Getenv(superviseVariable); path != "" {
		module, _ := os.ReadFile(path)
		_, _ = host.Run(context.Background(), module, host.Config{Backends: []string{host.Mock}, Args: []string{"probe", "spin"}, Stdout: os.Stdout})
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func probe(t *testing.T) []byte { return guesttest.Go(t, "testdata/guests/probe") }

func TestKernelsGiveTheHashesOfANativeRun(t *testing.T) {
	module := guesttest.C(t, "testdata/kernels/run_kernel.c")
	ptx, ptxErr := os.ReadFile("../testdata/kernels/kernels.ptx")
	expected, err := os.ReadFile("../testdata/kernels/expected.txt")
	if ptxErr != nil || err != nil {
		t.Fatal(ptxErr, err)
	}
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		for want := range strings.Lines(string(expected)) {
			out := target.Run(t, module, host.Config{Args: []string{"run_kernel", strings.Fields(want)[0]}, Stdin: strings.NewReader(string(ptx))})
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

func childrenOf(pid int) (children []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		children = append(children, strings.Fields(string(text))...)
	}
	return children
}

func isRunning(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "(zombie)")
}

func TestNoChildOutlivesAKilledSupervisor(t *testing.T) {
	path, temp := filepath.Join(t.TempDir(), "probe.wasm"), t.TempDir()
	if err := os.WriteFile(path, probe(t), 0o666); err != nil {
		t.Fatal(err)
	}
	supervisor := exec.Command(os.Args[0])
	supervisor.Env = append(os.Environ(), superviseVariable+"="+path, "TMPDIR="+temp)
	stdout, _ := supervisor.StdoutPipe()
	if err := supervisor.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	children := childrenOf(supervisor.Process.Pid)
	_ = supervisor.Process.Kill()
	_ = supervisor.Wait()
	if line != "spinning\n" || len(children) != 2 {
		t.Fatalf("the guest said %q, and the children are %q", line, children)
	}
	for deadline := time.Now().Add(10 * time.Second); isRunning(children[0]) || isRunning(children[1]); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("one of %q is still running", children)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left in the temporary folder: %v", left)
	}
}
