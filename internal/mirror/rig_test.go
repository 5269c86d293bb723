package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/serve"
)

const (
	chunk = mirror.ChunkSize
	mib   = 1 << 20

	supervisorArgument = "serve-faults"
	// deviceBase is the device's address for the allocation whose view is at 0.
	deviceBase = 7 << 32
	// backendNumber is that of the rig's one backend.
	backendNumber = 3
)

func TestMain(m *testing.M) {
	host.Main()
	if filepath.Base(os.Args[0]) == spyName {
		serve.Main(newSpy, serve.Access{})
	}
	if len(os.Args) == 2 && os.Args[1] == supervisorArgument {
		if err := supervise(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if currentSystem() == refused {
		if err := refuseUserfaultfd(); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

// supervise serves the faults of the test that started it, until stdin ends.
func supervise() error {
	uffd, table, memory := os.NewFile(3, "uffd"), os.NewFile(4, "table"), os.NewFile(5, "memory")
	d, err := openDevice(os.NewFile(6, "device"), memory)
	if err != nil {
		return err
	}
	if currentSystem() == oldKernel {
		mirror.ImitateOldKernel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	return mirror.Serve(ctx, uffd, table, memory, func(backend int, t plugins.Transfer) error {
		if backend != backendNumber {
			return fmt.Errorf("no backend %d", backend)
		}
		return d.Load(t)
	})
}

// device is a backend whose memory is a file, so that both halves can reach it.
// Like a real one, it has its own mapping of guest memory.
type device struct {
	own, guest []byte
	*traffic
	inPlace map[plugins.ObjectID]bool
	// broken names an allocation whose transfers fail.
	broken plugins.ObjectID
	fixed  bool
}

type traffic struct{ loads, loaded, stores, stored, twins atomic.Uint64 }

const deviceFileSize = mirror.GuestSize + chunk

var errBroken = errors.New("the device is broken")

func openDevice(file, memory *os.File) (*device, error) {
	own, err := shm.Map(file, deviceFileSize)
	if err != nil {
		return nil, err
	}
	guest, err := shm.Map(memory, mirror.MemorySize)
	counters := (*traffic)(unsafe.Pointer(&own[mirror.GuestSize]))
	return &device{own: own, guest: guest, traffic: counters, inPlace: map[plugins.ObjectID]bool{}}, err
}

func (d *device) ends(t plugins.Transfer) (own, view []byte, err error) {
	if t.Allocation == d.broken {
		return nil, nil, errBroken
	}
	if d.inPlace[t.Allocation] || t.Size == 0 || t.Address != deviceBase+abi.USMPtr(t.View) {
		return nil, nil, fmt.Errorf("bad transfer %+v", t)
	}
	return d.own[t.View:][:t.Size], d.guest[t.View:][:t.Size], nil
}

func (d *device) Load(t plugins.Transfer) error {
	own, view, err := d.ends(t)
	d.loads.Add(1)
	d.loaded.Add(uint64(copy(view, own)))
	return err
}

func (d *device) Store(t plugins.Transfer, twin []byte) error {
	own, view, err := d.ends(t)
	d.stores.Add(1)
	d.stored.Add(uint64(len(view)))
	if twin == nil {
		copy(own, view)
		return err
	}
	d.twins.Add(1)
	storeChanged(own, view, d.guest[mirror.GuestSize+uint64(t.View):][:len(view)])
	return err
}

//go:norace
func storeChanged(own, view, twin []byte) {
	for i, was := range twin {
		if view[i] != was {
			own[i] = view[i]
		}
	}
}

func (d *device) Relocate(allocation plugins.ObjectID, mirrored bool) (bool, error) {
	if !d.fixed {
		d.inPlace[allocation] = !mirrored
	}
	return !d.fixed, nil
}

// rig makes the test's process a runner, with a supervisor in another process.
type rig struct {
	testing.TB
	*mirror.Views
	device                   *device
	memory                   []byte
	memoryFile, table, owned *os.File
	// handOver starts the supervisor, unless a test replaces it.
	handOver func(uffd *os.File) error
	lastID   plugins.ObjectID
}

func sealedFile(t testing.TB, size int64) *os.File {
	file, err := shm.Create("test", size)
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, memoryFile: sealedFile(t, mirror.MemorySize), table: sealedFile(t, mirror.TableSize), owned: sealedFile(t, deviceFileSize)}
	r.handOver = r.startSupervisor
	var err error
	r.device, err = openDevice(r.owned, r.memoryFile)
	must(t, err)
	r.memory, err = shm.Map(r.memoryFile, mirror.MemorySize)
	must(t, err)
	t.Cleanup(func() {
		must(t, errors.Join(unix.Munmap(r.memory), unix.Munmap(r.device.own), unix.Munmap(r.device.guest)))
	})
	r.Views, err = mirror.NewViews(r.memory, r.memoryFile, r.table, func(uffd *os.File) error { return r.handOver(uffd) })
	must(t, err)
	if currentSystem() == refused && r.Paged(mib) {
		t.Fatal("an allocation would be paged, though userfaultfd is refused")
	}
	return r
}

// newPagedRig is for tests of paging itself.
func newPagedRig(t testing.TB) *rig {
	r := newRig(t)
	if !r.Paged(mib) {
		t.Skip("this system refuses userfaultfd")
	}
	return r
}

func (r *rig) startSupervisor(uffd *os.File) error {
	cmd := exec.Command("/proc/self/exe", supervisorArgument)
	cmd.ExtraFiles = []*os.File{uffd, r.table, r.memoryFile, r.owned}
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	r.Cleanup(func() { must(r, errors.Join(stdin.Close(), cmd.Wait())) })
	return cmd.Start()
}

// shared is one allocation, as the guest sees it.
type shared struct {
	plugins.Transfer
	view []byte
}

func (r *rig) allocate(at, size uint64) shared {
	r.lastID++
	t := plugins.Transfer{Allocation: r.lastID, Address: abi.USMPtr(deviceBase + at), View: abi.GuestPtr(at), Size: size}
	must(r, r.Add(backendNumber, r.device, t))
	return shared{t, r.memory[at:][:size]}
}

// onDevice returns the bytes that a kernel would use.
func (r *rig) onDevice(s shared) []byte {
	if r.device.inPlace[s.Allocation] {
		return r.device.guest[s.View:][:s.Size]
	}
	return r.device.own[s.View:][:s.Size]
}

func (r *rig) launch() { must(r, r.BeforeCommand()) }
func (r *rig) finish() { must(r, r.AfterCompletion(false)) }

// moved is what went between the guest and the device.
type moved struct{ loads, loaded, stores, stored, twins uint64 }

// take returns the traffic since it was last called.
func (r *rig) take() moved {
	d := r.device
	return moved{d.loads.Swap(0), d.loaded.Swap(0), d.stores.Swap(0), d.stored.Swap(0), d.twins.Swap(0)}
}

func (r *rig) expect(what string, want moved) {
	r.Helper()
	if got := r.take(); got != want {
		r.Errorf("%s moved %+v, want %+v", what, got, want)
	}
}

func fill(b []byte, value byte) {
	b[0] = value
	for n := 1; n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
}
