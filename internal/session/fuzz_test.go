package session_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/ring"
	"github.com/pihost/pihost/internal/session"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock"
)

const (
	guestSize = 1 << 20
	// Where the fuzzed guest keeps things. Storage for views is above them all.
	nameAt, imageAt, scratchAt, storageAt = 0x100, 0x200, 0x1000, 0x10000
	scratchPerParam                       = 0x400
)

const image = `.version 7.0
.target sm_50
.address_size 64
.global .u32 k_state[16];
.visible .entry k(.param .u64 p, .param .u32 v) {
	.reg .b64 %a; .reg .b32 %v;
	ld.param.u64 %a, [p]; ld.param.u32 %v, [v];
	red.add.u32 [%a], %v;
	ret;
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shared is made once, since guest memory is never unmapped.
var shared = sync.OnceValues(func() ([]byte, *mirror.Views) {
	file := must(shm.Create("memory", shm.GuestFileSize))
	memory := must(shm.MapGuest(file))
	views := must(mirror.NewViews(memory, file, must(shm.Create("table", mirror.TableSize)), nil))
	views.RefusePaging()
	return memory, views
})

func newLink(t testing.TB) []byte {
	link := must(unix.Mmap(-1, 0, wire.Size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS))
	t.Cleanup(func() { _ = unix.Munmap(link) })
	return link
}

// startMock serves a link in this process.
func startMock(t testing.TB, link []byte, options plugins.Options) session.Backend {
	memory, _ := shared()
	server := wire.NewServer(link, memory, os.Stdout, hclog.NewNullLogger())
	backend := must(mock.New(server, options))
	_, steps := backend.(plugins.Stepper)
	done := make(chan error)
	go func() { done <- server.Serve(backend) }()
	t.Cleanup(func() {
		server.Stop()
		if err := <-done; err != nil && !errors.Is(err, wire.ErrStopped) {
			t.Errorf("the session broke the protocol: %v", err)
		}
		backend.Close()
	})
	return session.Backend{Description: backend.Describe(), Steps: steps, Link: link}
}

// guest makes calls as a stream of bytes says, with arguments that are mostly right.
type guest struct {
	t       testing.TB
	session *session.Session
	memory  []byte
	script  *bytes.Reader
	handles map[*spec.Type][]uint32
	ptrs    []uint64
	storage uint64
}

func newGuest(t testing.TB, backend session.Backend) *guest {
	memory, views := shared()
	clear(memory[:guestSize])
	copy(memory[nameAt:], "k\x00k_state")
	copy(memory[imageAt:], image)
	s := must(session.New(session.Config{
		Memory: memory[:shm.GuestSize], Views: views, Backends: []session.Backend{backend},
		Options: plugins.Options{Check: true}, Limits: limits.Limits{DeviceMemory: 64 << 20}.WithDefaults(), Meter: new(limits.Meter),
		Aspects: func() (aspects.Table, error) { return aspects.LoadTable(nil, nil) }, Report: func(plugins.Finding) {},
	}))
	s.Grow(guestSize)
	return &guest{t: t, session: s, memory: memory, handles: map[*spec.Type][]uint32{}, storage: storageAt}
}

// call keeps the handles and pointers that a call makes, and runs what it owes as an SDK would.
func (g *guest) call(id spec.CallID, args ...uint64) {
	const outAt = scratchAt - 0x100
	result := g.session.Call(id, 0, args)
	for result > 0 {
		for more := true; more; {
			more = g.session.Call(spec.TakeCallback, 0, []uint64{outAt}) == abi.Success && binary.LittleEndian.Uint32(g.memory[outAt+8:]) != 0
		}
		result = g.session.Call(spec.ResumeWait, 0, []uint64{uint64(result)})
	}
	if result < 0 && id != spec.PluginGetLastError {
		verdict := g.session.Call(spec.PluginGetLastError, 0, []uint64{outAt, 64})
		if verdict != result || !bytes.HasPrefix(g.memory[outAt:], []byte(id.String()+": ")) {
			g.t.Fatalf("%v gave %v, and the last error is %v %q", id, result, verdict, g.memory[outAt:][:64])
		}
		return
	}
	for i, p := range spec.Calls[id].Params {
		if p.Mode != spec.Out || args[i] == 0 || args[i] > guestSize-8 {
			continue
		}
		if p.Type.Class == spec.Object {
			g.handles[p.Type] = append(g.handles[p.Type], binary.LittleEndian.Uint32(g.memory[args[i]:]))
		} else if p.Type.C == "pi_usm_ptr" {
			g.ptrs = append(g.ptrs, binary.LittleEndian.Uint64(g.memory[args[i]:]))
		}
	}
}

func (g *guest) setUp() {
	const platform, device, context, program, kernel = 1, 2, 3, 6, 7
	const a, b, c = scratchAt, scratchAt + 8, scratchAt + 16
	g.call(spec.PlatformsGet, 1, a, 0)
	g.call(spec.DevicesGet, platform, uint64(abi.DeviceTypeAll), 1, a, 0)
	g.call(spec.ContextCreate, 0, 1, a, 0, 0, b)
	g.call(spec.QueueCreate, context, device, 0, b)
	g.call(spec.QueueCreate, context, device, uint64(abi.QueueOutOfOrderExecModeEnable|abi.QueueProfilingEnable), b)
	g.call(spec.ProgramCreate, context, imageAt, uint64(len(image)), b)
	g.call(spec.ProgramBuild, program, 0, 0, 0, 0, 0)
	g.call(spec.KernelCreate, program, nameAt, b)
	g.call(spec.CommandBufferCreate, context, device, 0, b)
	g.call(spec.USMDeviceAlloc, c, context, device, 0, 4096, 0)
	g.call(spec.USMHostAlloc, c, context, 0, 4096, 0, g.newStorage(), 0x2000)
	g.call(spec.USMSharedAlloc, c, context, device, 0, 4096, 0, g.newStorage(), 0x2000)
	g.call(spec.KernelSetArgPointer, kernel, 0, 8, c)
	g.call(spec.KernelSetArg, kernel, 1, 4, a)
}

func (g *guest) newStorage() uint64 {
	g.storage += 0x2000
	return g.storage
}

func pick[T any](g *guest, choices ...T) (choice T) {
	if n, _ := g.script.ReadByte(); len(choices) > 0 {
		choice = choices[int(n)%len(choices)]
	}
	return choice
}

// odd reports, one time in sixteen, that an argument should be wrong.
func (g *guest) odd() bool {
	n, _ := g.script.ReadByte()
	return n >= 240
}

// Valid sizes stay small, so that no launch or allocation takes long.
func (g *guest) value(p *spec.Param) uint64 {
	switch t := p.Type; {
	case t.Class == spec.Object && !g.odd():
		return uint64(pick(g, g.handles[t]...))
	case t.Class == spec.Object:
		return pick[uint64](g, 0, 1, 2, 3, 4, 7, 9, 12, 1000, 1<<32-1)
	case g.odd():
		return pick[uint64](g, 0, 1<<63, 1<<64-1, 1<<64-8, 1<<62+1<<31)
	case t.Class == spec.Constant && t.Enum.Flags:
		return uint64(pick(g, t.Enum.Values...).Number) & pick[uint64](g, 0, 1<<64-1)
	case t.Class == spec.Constant:
		return uint64(pick(g, t.Enum.Values...).Number - pick[int64](g, 0, 0, 0, 5))
	case t.Class == spec.Text:
		return pick[uint64](g, nameAt, nameAt+2, imageAt, guestSize)
	case t.C == "pi_usm_ptr":
		return pick(g, append(g.ptrs, storageAt, storageAt+0x2000-8)...) + pick[uint64](g, 0, 0, 0, 1, 64, 4000, 4096)
	case p.Name == "storage":
		return g.newStorage()
	case p.Name == "storage_size":
		return 0x2000
	case strings.HasPrefix(p.Name, "num_") || p.Name == "work_dim" || p.Name == "index" || t.Class == spec.Boolean:
		return pick[uint64](g, 0, 1, 1, 2)
	}
	return pick[uint64](g, 0, 1, 4, 4, 8, 8, 16, 24, 64)
}

func (g *guest) step() {
	n, _ := g.script.ReadByte()
	id := spec.CallID(int(n) % len(spec.Calls))
	if id == spec.ResumeWait {
		return
	}
	c := &spec.Calls[id]
	args := make([]uint64, len(c.Params))
	for i := range c.Params {
		if p := &c.Params[i]; p.Mode == spec.ByValue {
			args[i] = g.value(p)
		}
	}
	for i := range c.Params {
		p := &c.Params[i]
		switch at := uint64(scratchAt + i*scratchPerParam); {
		case p.Mode == spec.ByValue:
		case g.odd():
			args[i] = pick[uint64](g, 0, guestSize-1, guestSize, 1<<32-4)
		case p.Count != "" && args[c.Param(p.Count)] == 0, p.Optional && pick(g, true, false):
		default:
			args[i] = at
			clear(g.memory[at:][:scratchPerParam])
			for j := 0; j < 3 && p.Mode == spec.In && p.Type.Size <= 8; j++ {
				copy(g.memory[at+uint64(j*p.Type.Size):], binary.LittleEndian.AppendUint64(nil, g.value(p))[:p.Type.Size])
			}
		}
	}
	g.call(id, args...)
}

// run returns how the run ended. Any other panic is a fault.
func (g *guest) run(script []byte) (end *verdict.End) {
	defer func() {
		if value := recover(); value != nil {
			err, _ := value.(error)
			if end, _ = session.Ending(err); end == nil {
				panic(value)
			}
		}
	}()
	g.setUp()
	for g.script = bytes.NewReader(script); g.script.Len() > 0; {
		g.step()
	}
	g.session.Exit(0)
	return &verdict.End{}
}

func seededBytes(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func FuzzCalls(f *testing.F) {
	for seed := range byte(100) {
		f.Add(seed, seededBytes(seed, 3000))
	}
	f.Fuzz(func(t *testing.T, mode byte, script []byte) {
		options := plugins.Options{Check: mode%2 == 0, Seed: uint64(mode), Shared: plugins.SharedManaged}
		if end := newGuest(t, startMock(t, newLink(t), options)).run(script); end.Verdict != verdict.Exited && end.Verdict != verdict.Faulted {
			t.Errorf("%v: %s", end.Verdict, end.Message)
		}
	})
}

// reply is what a backend sent once the runner had sent a number of bytes.
type reply struct {
	after int
	bytes []byte
}

// converse plays the backend's side of a link with next, which gets what the runner has sent, until stop is called.
func converse(link []byte, next func(sent []byte) []byte) (stop func()) {
	end, stopping, done := ring.Open(link, ring.Server), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for ; ; runtime.Gosched() {
			select {
			case <-stopping:
				return
			default:
				sent, _ := end.Read(nil)
				if answer := next(sent); len(answer) > 0 {
					_, _ = end.Write(answer)
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-done
	}
}

// FuzzBackendBytes replays the mock's side of a real conversation, with some bytes changed.
func FuzzBackendBytes(f *testing.F) {
	var script []byte
	var replies []reply
	var backend session.Backend
	// The longest of a few conversations, since a fault in the guest ends one early.
	for seed := range byte(8) {
		mockLink, link := newLink(f), newLink(f)
		backend = startMock(f, mockLink, plugins.Options{Check: true})
		backend.Link = link
		toMock, total := ring.Open(mockLink, ring.Client), 0
		var heard []reply
		stop := converse(link, func(sent []byte) []byte {
			answer, _ := toMock.Read(nil)
			if len(answer) > 0 {
				heard = append(heard, reply{total, answer})
			}
			if total += len(sent); len(sent) > 0 {
				_, _ = toMock.Write(sent)
			}
			return answer
		})
		_ = newGuest(f, backend).run(seededBytes(seed, 4000))
		if stop(); len(heard) > len(replies) {
			script, replies = seededBytes(seed, 4000), heard
		}
	}
	for seed := range byte(60) {
		f.Add(seededBytes(seed, 4*int(seed%4)))
	}
	f.Fuzz(func(t *testing.T, changes []byte) {
		rest := make([]reply, len(replies))
		for i, r := range replies {
			rest[i] = reply{r.after, bytes.Clone(r.bytes)}
		}
		for ; len(changes) >= 4; changes = changes[4:] {
			r := rest[int(binary.LittleEndian.Uint16(changes))%len(rest)]
			r.bytes[int(changes[2])%len(r.bytes)] ^= changes[3]
		}
		b, total, moved := backend, 0, time.Now()
		b.Link = newLink(t)
		defer converse(b.Link, func(sent []byte) (answer []byte) {
			switch total += len(sent); {
			case len(rest) > 0 && total >= rest[0].after:
				answer, rest, moved = rest[0].bytes, rest[1:], time.Now()
			case time.Since(moved) > 5*time.Millisecond:
				// The runner waits for what will never come. A supervisor would end it; here, rubbish does.
				answer = bytes.Repeat([]byte{0xFF}, 64<<10)
			}
			return answer
		})()
		if end := newGuest(t, b).run(script); end.Verdict == verdict.NotRun || end.Verdict == verdict.Trapped {
			t.Errorf("%v: %s", end.Verdict, end.Message)
		}
	})
}
