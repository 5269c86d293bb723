package cuda

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// gate is host memory that the hold kernel waits on.
type gate struct{ buffer }

func (r *rig) gate(open uint32) gate {
	g := gate{r.allocate(abi.MemHost, 4)}
	g.set(open)
	// If the driver blocks on the kernel, say where.
	watchdog := time.AfterFunc(5*time.Second, func() {
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
		g.set(1)
	})
	r.Cleanup(func() {
		watchdog.Stop()
		g.set(1)
	})
	return g
}

func (g gate) set(open uint32) { (*atomic.Uint32)(unsafe.Pointer(&g.view[0])).Store(open) }

func (r *rig) hold(q plugins.ObjectID, g gate, passed buffer) *plugins.Command {
	return r.launch(q, "hold", 1, 1, g.Address, passed.Address)
}

func (r *rig) steps(q plugins.ObjectID, data buffer, count int) (commands []*plugins.Command) {
	for i := range count {
		commands = append(commands, r.launch(q, "step", 1, 32, data.Address, uint32(1), uint32(i)))
	}
	return commands
}

func (r *rig) wantPending(cmd *plugins.Command) {
	r.Helper()
	if r.pending[cmd.ID] == nil {
		r.Fatalf("command %d ended first, so something waited for it", cmd.ID)
	}
}

func TestEventsDoNotWaitForALongCommandAfterThem(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		q, other := r.queue(0), r.queue(0)
		open, data := r.gate(1), r.allocate(abi.MemDevice, 256)
		r.kernel("step") // loading it could wait for running kernels
		// The long launch is the same kernel as the quick ones, and from the third round a node of their graph.
		for range 4 {
			closed := r.gate(0)
			var commands []*plugins.Command
			for i := range 16 {
				commands = append(commands, r.hold(q, map[bool]gate{false: open, true: closed}[i == 10], data))
			}
			r.enqueue(commands...)
			dependent := after(r.steps(other, r.allocate(abi.MemDevice, 256), 1)[0], commands[9])
			// More than the driver takes without blocking.
			backlog := r.steps(q, data, 1500)
			r.enqueue(append([]*plugins.Command{dependent}, backlog...)...)
			r.check(r.wait(commands[9], dependent))
			r.wantPending(commands[10])
			closed.set(1)
			r.check(r.wait(backlog...))
		}
		if r.spy.calls[driver.OpGraphLaunch] == 0 {
			t.Error("no graph was used")
		}
	})
}

func TestIndependentWorkPassesALongCommand(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		for _, sync := range []bool{false, true} {
			r := newRig(t, machine, plugins.Options{Sync: sync})
			first, second, unordered := r.queue(0), r.queue(0), r.queue(abi.QueueOutOfOrderExecModeEnable)
			closed, spare := r.gate(0), r.allocate(abi.MemDevice, 256)
			data := func() buffer { return r.allocate(abi.MemDevice, 256) }
			unwatched := r.steps(first, data(), 1)[0]
			unwatched.Watched = false
			held := []*plugins.Command{r.hold(second, closed, data()), r.hold(unordered, closed, data())}
			free := slices.Concat(r.steps(first, data(), 1), r.steps(unordered, data(), 1))
			r.enqueue(unwatched, held[0], held[1])
			r.check(r.wait(unwatched))
			r.Release(spare.ID)
			r.run(free...)
			r.wantPending(held[0])
			r.wantPending(held[1])
			closed.set(1)
			r.check(r.wait(held...))
		}
	})
}

func TestRunsShareDriverCalls(t *testing.T) {
	r := newRig(t, "h100-linux", plugins.Options{})
	q, data := r.queue(abi.QueueOutOfOrderExecModeEnable), r.allocate(abi.MemDevice, 64<<10)
	chain := func() []*plugins.Command {
		commands := r.steps(q, data, maxChain)
		for i := range commands[1:] {
			after(commands[i+1], commands[i])
		}
		return commands
	}
	var fills []*plugins.Command
	want := func(name string, commands []*plugins.Command, calls map[driver.OpKind]int) {
		clear(r.spy.calls)
		r.run(commands...)
		calls[driver.OpWriteValue] = 1
		if !maps.Equal(r.spy.calls, calls) {
			t.Errorf("%s made the calls %v, want %v", name, r.spy.calls, calls)
		}
	}
	for range graphCost {
		want("a lone launch", r.steps(q, data, 1), map[driver.OpKind]int{driver.OpLaunch: 1})
	}
	want("another", r.steps(q, data, 1), map[driver.OpKind]int{driver.OpGraphLaunch: 1})
	want("a first chain", chain(), map[driver.OpKind]int{driver.OpLaunch: maxChain})
	want("a second chain", chain(), map[driver.OpKind]int{driver.OpGraphLaunch: 1})
	changed := chain()
	changed[5].Data[12]++
	want("a changed chain", changed, map[driver.OpKind]int{driver.OpGraphSetNode: 1, driver.OpGraphLaunch: 1})
	mixed := func(phase int) []*plugins.Command {
		commands := chain()[:longGraph]
		commands[phase].Grid[0] = 2
		return commands
	}
	for _, phase := range []int{0, 1, 0, 1, 0, 1} {
		r.run(mixed(phase)...)
	}
	want("a sequence that has come before", mixed(0), map[driver.OpKind]int{driver.OpGraphLaunch: 1})
	for i := range uint64(gatherMany) {
		fills = append(fills, r.fill(q, data.at(256*i, 256), []byte{1, 2}, 256, 1))
	}
	want("small fills", fills, map[driver.OpKind]int{driver.OpGraphLaunch: 1})
	wide := r.fill(q, data.at(0, data.Size), []byte("a pattern of thirty-two letters."), data.Size, 1)
	want("a wide fill", []*plugins.Command{wide}, map[driver.OpKind]int{driver.OpLaunch: 1})
}

func TestRunsThatRepeatTheirArgumentsNeedNoUpdates(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		q, data := r.queue(0), r.allocate(abi.MemHost, 256)
		clear(data.view)
		var want uint32
		run := func(first uint32) (updates int) {
			var commands []*plugins.Command
			for i := range uint32(longGraph) {
				commands = append(commands, r.launch(q, "step", 1, 32, data.Address, uint32(1), first+i))
				want = 3*want + first + i
			}
			clear(r.spy.calls)
			if r.run(commands...); data.word(0) != want {
				t.Fatalf("the run from %d left %d, want %d", first, data.word(0), want)
			}
			return r.spy.calls[driver.OpGraphSetNode]
		}
		for range 20 {
			run(100)
			run(200)
		}
		if updates := run(100) + run(200); updates != 0 {
			t.Errorf("two runs that had come before took %d updates", updates)
		}
		for first := range uint32(2 * maxGraphs) {
			if updates := run(1000 + first); updates != longGraph {
				t.Fatalf("a run with new arguments took %d updates, want %d", updates, longGraph)
			}
		}
	})
}

func TestARefusedLaunchFailsOnlyItsDependents(t *testing.T) {
	r := newRig(t, "h100-linux", plugins.Options{})
	q, data := r.queue(abi.QueueOutOfOrderExecModeEnable), r.allocate(abi.MemHost, 1024)
	r.spy.refuse = func(op *driver.Op) error {
		if op.Block[0] == 33 {
			return &driver.Error{Call: op.Kind.String(), Result: driver.ErrLaunchOutOfResources}
		}
		return nil
	}
	// In the last round the refusal hits an update of a graph.
	last := graphCost/8 + 1
	for round := range last + 1 {
		clear(data.view)
		var commands []*plugins.Command
		for i := range uint64(8) {
			commands = append(commands, r.launch(q, "step", 1, 32, data.at(4*i, 0).Address, uint32(1), uint32(7)))
		}
		after(commands[5], after(commands[4], commands[2]))
		if round < last {
			r.run(commands...)
			continue
		}
		commands[2].Group[0] = 33
		r.enqueue(commands...)
		failures := map[int]abi.Result{2: abi.ErrOutOfResources, 4: -14, 5: -14}
		for i, cmd := range commands {
			if code := abi.CodeOf(r.wait(cmd)); code != failures[i] || (data.word(i) == 7) != (code == abi.Success) {
				t.Errorf("launch %d gave %v and wrote %d", i, code, data.word(i))
			}
		}
	}
}

// inChild runs a test again in a process of its own and gives its output, or reports that this is that process.
func inChild(t *testing.T) (output string, isChild bool) {
	if os.Getenv("PIHOST_TEST_CHILD") != "" {
		return "", true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "PIHOST_TEST_CHILD=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if strings.Contains(string(out), "--- SKIP") {
		t.Skip("needs a GPU")
	}
	return string(out), false
}

func TestAFaultIsBlamedOnItsLaunch(t *testing.T) {
	for name, sync := range map[string]bool{"sync": true, "batched": false} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, machine string) {
				if _, isChild := inChild(t); isChild {
					testFault(newRig(t, machine, plugins.Options{Sync: sync}), sync)
				}
			})
		})
	}
}

func testFault(r *rig, sync bool) {
	q, data := r.queue(0), r.allocate(abi.MemDevice, 256)
	commands := slices.Concat(
		r.steps(q, data, 1),
		r.steps(q, buffer{Placement: plugins.Placement{Address: 1 << 42}}, 1),
		[]*plugins.Command{r.fill(q, data.at(0, 4), []byte{0}, 4, 1)})
	r.enqueue(commands...)
	// A batch hides which of its launches faulted, so the first takes the blame and names both.
	want, blamed := []abi.Result{abi.ErrUnknown, -14, -14}, 0
	if sync {
		want, blamed = []abi.Result{abi.Success, abi.ErrUnknown, -14}, 1
	}
	for i, cmd := range commands {
		if err := r.wait(cmd); abi.CodeOf(err) != want[i] {
			r.Errorf("command %d gave %v (%v), want %v", i, abi.CodeOf(err), err, want[i])
		}
	}
	err := r.wait(commands[blamed])
	if !errors.Is(err, driver.ErrIllegalAddress) || strings.Contains(err.Error(), "kernel step in "+commands[1].Origin.String()) == sync {
		r.Errorf("the blame is %v", err)
	}
	late := r.steps(q, data, 1)
	r.enqueue(late...)
	if err := r.wait(late...); abi.CodeOf(err) != -14 || !strings.Contains(err.Error(), "CUDA_ERROR_ILLEGAL_ADDRESS (700)") {
		r.Errorf("a later launch gave %v", err)
	}
}

func TestPrintfShowsByCompletion(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		output, isChild := inChild(t)
		if !isChild {
			if !strings.Contains(output, "number 42\ncomplete\n") {
				t.Errorf("the output is:\n%s", output)
			}
			return
		}
		r := newRig(t, machine, plugins.Options{})
		q, closed := r.queue(0), r.gate(0)
		say, held := r.launch(q, "say", 1, 1, uint32(42)), r.hold(q, closed, r.allocate(abi.MemDevice, 4))
		r.enqueue(say, held)
		r.check(r.wait(say))
		must(os.Stdout.WriteString("complete\n"))
		r.wantPending(held)
		closed.set(1)
		r.check(r.wait(held))
	})
}

func TestTimesBracketTheCommand(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		closed := r.gate(0)
		cmd := r.hold(r.queue(abi.QueueProfilingEnable), closed, r.allocate(abi.MemDevice, 4))
		cmd.Timed = true
		before := must(r.Status(0))
		r.enqueue(cmd)
		time.Sleep(20 * time.Millisecond)
		during := must(r.Status(0))
		time.Sleep(20 * time.Millisecond)
		closed.set(1)
		r.check(r.wait(cmd))
		time.Sleep(20 * time.Millisecond)
		if !slices.IsSorted([]uint64{before.DeviceTime, cmd.Times.Queued, cmd.Times.Start, cmd.Times.End, must(r.Status(0)).DeviceTime}) ||
			cmd.Times.End < during.DeviceTime {
			t.Errorf("the times are %+v, after %d and around %d", cmd.Times, before.DeviceTime, during.DeviceTime)
		}
	})
}

func TestARunOfTimedCommandsIsInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		q, data := r.queue(abi.QueueProfilingEnable), r.allocate(abi.MemDevice, 4)
		times := []uint64{must(r.Status(0)).DeviceTime}
		for range 3 {
			commands := r.steps(q, data, 20)
			for i, cmd := range commands {
				cmd.Timed = i != 7
			}
			r.run(commands...)
			for _, cmd := range slices.Delete(commands, 7, 8) {
				times = append(times, cmd.Times.Start, cmd.Times.End-1)
			}
			time.Sleep(time.Millisecond)
		}
		if times = append(times, must(r.Status(0)).DeviceTime); !slices.IsSorted(times) {
			t.Errorf("the times are %v", times)
		}
	})
}

// steadyClock is a driver on which time passes only when the test says, and each event takes 125 ns.
type steadyClock struct {
	driver.Driver
	now      uint64
	recorded map[driver.Event]uint64
}

func (c *steadyClock) Now() uint64 { return c.now }

func (c *steadyClock) Submit(ctx driver.Context, batch *driver.Batch) (int, error) {
	for _, op := range batch.Ops {
		if op.Kind == driver.OpEventRecord {
			c.now += 125
			c.recorded[op.Event] = c.now
		}
	}
	return c.Driver.Submit(ctx, batch)
}

func (c *steadyClock) EventElapsedTime(_ driver.Context, start, end driver.Event) (float32, error) {
	return float32(c.recorded[end]-c.recorded[start]) / 1e6, nil
}

func TestResolutionDoesNotDependOnUptime(t *testing.T) {
	clock := &steadyClock{now: 1, recorded: map[driver.Event]uint64{}}
	r := newRigOn(t, plugins.Options{Sync: true}, Config{Simulated: true}, func(guest []byte) driver.Driver {
		clock.Driver = openDriver(t, "h100-linux", guest)
		return clock
	})
	q := r.queue(abi.QueueProfilingEnable)
	stamp := func() plugins.Times {
		cmd := r.number(&plugins.Command{Op: plugins.OpMarker, Queue: q, Timed: true})
		r.run(cmd)
		return cmd.Times
	}
	for range 3 {
		if first, second := stamp(), stamp(); first.End-first.Start != 125 || second.Start-first.End != 125 {
			t.Errorf("at %v the times are %+v and %+v", time.Duration(clock.now), first, second)
		}
		clock.now += uint64(time.Hour)
	}
}

// BenchmarkSmallFill is the mock's cost for a command, with checks off.
func BenchmarkSmallFill(b *testing.B) {
	r := newRigOn(b, plugins.Options{}, Config{Simulated: true, CheapCalls: true}, func(guest []byte) driver.Driver {
		return openDriver(b, "h100-linux", guest)
	})
	r.host = quietHost{r}
	q, data := r.queue(0), r.allocate(abi.MemDevice, 256)
	commands := make([]*plugins.Command, 64)
	for i := range commands {
		commands[i] = r.fill(q, data.at(0, 256), []byte{1, 2, 3, 4}, 256, 1)
	}
	for n := 0; n < b.N; n += len(commands) {
		r.Submit(commands)
		r.Poll()
	}
}

type quietHost struct{ plugins.Host }

func (quietHost) Begin(*plugins.Command)           {}
func (quietHost) Complete(*plugins.Command, error) {}

// The simulated driver runs a kernel's blocks in order, which would hide a wrong answer here.
func TestOnlyIndependentTransfersAreGathered(t *testing.T) {
	transfer := func(dst, src driver.Ptr) *entry { return &entry{cmd: &plugins.Command{Width: 10}, dst: dst, src: src} }
	var g gather
	g.add(transfer(100, 200))
	g.add(transfer(140, 240))
	for _, c := range []struct {
		dst, src driver.Ptr
		want     bool
	}{{110, 200, true}, {230, 130, true}, {109, 300, false}, {300, 131, false}, {249, 300, false}} {
		if g.accepts(transfer(c.dst, c.src)) != c.want {
			t.Errorf("a copy from %d to %d should give %t", c.src, c.dst, c.want)
		}
	}
}
