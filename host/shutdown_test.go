package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pihost/pihost/host"
)

const supervisorName = "supervisor"

// supervise is a program that embeds the host. Its arguments are the guest's path, the backend, its orders and the guest's.
func supervise() {
	module, _ := os.ReadFile(os.Args[1])
	config := host.Config{Backends: os.Args[2:3], Args: append([]string{"probe"}, os.Args[4:]...)}
	config.Profile, config.Shared = []byte(os.Args[3]), "plain"
	config.Unconfined = os.Args[4] == "unconfined"
	result, _ := host.Run(context.Background(), module, config)
	fmt.Printf("%v: %s", result.Verdict, result.Message)
	os.Exit(0)
}

// childrenOf maps each child's program name to its process ID.
func childrenOf(pid int) map[string]int {
	children := map[string]int{}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(text)) {
			command, _ := os.ReadFile("/proc/" + child + "/cmdline")
			name, _, _ := strings.Cut(string(command), "\x00")
			children[filepath.Base(name)], _ = strconv.Atoi(child)
		}
	}
	return children
}

func isRunning(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && !strings.Contains(string(status), "(zombie)")
}

// Each of the three processes is killed at each stage.
func TestShutdownMatrix(t *testing.T) {
	path := filepath.Join(t.TempDir(), "probe.wasm")
	if err := os.WriteFile(path, probe(t), 0o666); err != nil {
		t.Fatal(err)
	}
	const (
		runnerName = "pihost-runner"
		died       = "backend died (signal: killed)\n"
		inFlight   = died + "in flight:\n  piextUSMEnqueueFill"
	)
	for name, stage := range map[string]struct {
		orders
		probe, afterBackend string
	}{
		"start":         {orders{Stage: "start", Deed: "hang"}, "fill 1", "it failed while starting"},
		"idle":          {orders{Stage: "queue"}, "idle", died},
		"guest spins":   {orders{Stage: "queue"}, "spin", died},
		"mid-batch":     {orders{Stage: "batch", Deed: "hang"}, "fill 100000", inFlight},
		"mid-wait":      {orders{Stage: "wait"}, "fill 1", inFlight},
		"mid-page-move": {orders{Stage: "page", Deed: "hang"}, "touch", died},
		"exit":          {orders{Stage: "exit", Deed: "hang"}, "fill 1", "exited: "},
	} {
		for victim, want := range map[string]string{
			rogueName:      stage.afterBackend,
			runnerName:     "trapped: the guest's process died (signal: killed)",
			supervisorName: "",
		} {
			if victim == runnerName && name == "exit" || testing.Short() && name != "mid-page-move" {
				continue // at exit the runner has gone already
			}
			t.Run(name+"/"+victim, func(t *testing.T) {
				t.Parallel()
				orders := stage.orders
				orders.Marker = filepath.Join(t.TempDir(), "marker")
				encoded, _ := json.Marshal(orders)
				// A short path, since a socket's is limited.
				temp, err := os.MkdirTemp("", "")
				if err != nil {
					t.Fatal(err)
				}
				defer os.RemoveAll(temp)
				var said strings.Builder
				supervisor := exec.CommandContext(t.Context(), alias(t, supervisorName), append([]string{path, alias(t, rogueName), string(encoded)}, strings.Fields(stage.probe)...)...)
				supervisor.Env, supervisor.Stdout = append(os.Environ(), "TMPDIR="+temp), &said
				if err := supervisor.Start(); err != nil {
					t.Fatal(err)
				}
				var processes map[string]int
				eventually(t, "the backend reaches the stage", func() bool {
					marker, _ := os.ReadFile(orders.Marker)
					processes = childrenOf(supervisor.Process.Pid)
					processes[supervisorName] = supervisor.Process.Pid
					return len(marker) > 0 && processes[victim] != 0
				})
				_ = syscall.Kill(processes[victim], syscall.SIGKILL)
				_ = supervisor.Wait()
				if !strings.Contains(said.String(), want) {
					t.Errorf("got %q, want %q", said.String(), want)
				}
				for name, pid := range processes {
					eventually(t, name+" is gone", func() bool { return !isRunning(pid) })
				}
				if left, _ := os.ReadDir(temp); len(left) > 0 {
					t.Errorf("left in the temporary folder: %v", left)
				}
			})
		}
	}
}
