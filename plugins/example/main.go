// Command pihost-backend-example is the smallest useful backend: a device that
// is this process's memory, and that copies and fills but runs no kernel.
package main

import (
	"syscall"
	"time"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/serve"
)

func main() { serve.Main(open, serve.Access{}) }

const memorySize = 1 << 30

type backend struct {
	host    plugins.Host
	started time.Time
	// mappings holds the device allocations.
	mappings map[plugins.ObjectID][]byte
	used     uint64
}

func open(host plugins.Host, _ plugins.Options) (plugins.Backend, error) {
	return &backend{host: host, started: time.Now(), mappings: map[plugins.ObjectID][]byte{}}, nil
}

func (b *backend) Describe() plugins.Description {
	usm := plugins.USMSupport{Host: abi.USMAccess, Device: abi.USMAccess, SingleShared: abi.USMAccess}
	device := plugins.Device{
		Type: abi.DeviceTypeCPU, Name: "Example device", GlobalMemory: memorySize, MaxAllocation: memorySize,
		TimerResolution: 1, USM: usm, NativeUSM: usm,
	}
	platform := plugins.Platform{Name: "Example platform", Backend: abi.BackendNativeCPU, Devices: []plugins.Device{device}}
	return plugins.Description{Name: "example", Simulated: true, Platforms: []plugins.Platform{platform}}
}

// Commands run as they come, so contexts and queues need no state.
func (b *backend) CreateContext(plugins.Context) error { return nil }
func (b *backend) CreateQueue(plugins.Queue) error     { return nil }

var errNoKernels = abi.Errorf(abi.ErrCompilerNotAvailable, "the example backend runs no kernels")

func (b *backend) BuildProgram(plugins.Program) (plugins.ProgramInfo, error) {
	return plugins.ProgramInfo{}, errNoKernels
}

func (b *backend) CreateKernel(plugins.Kernel) (plugins.KernelInfo, error) {
	return plugins.KernelInfo{}, errNoKernels
}

func addressOf(bytes []byte) abi.USMPtr { return abi.USMPtr(uintptr(unsafe.Pointer(&bytes[0]))) }

func (b *backend) Allocate(a plugins.Allocation) (plugins.Placement, error) {
	if a.Kind != abi.MemDevice { // the guest's own pages will do
		return plugins.Placement{Address: addressOf(b.host.GuestMemory()[a.View:])}, nil
	}
	mapping, err := syscall.Mmap(-1, 0, int(a.Size+a.Alignment), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return plugins.Placement{}, abi.Errorf(abi.ErrOutOfHostMemory, "mmap: %v", err)
	}
	b.mappings[a.ID] = mapping
	b.used += uint64(len(mapping))
	mask := abi.USMPtr(a.Alignment - 1)
	return plugins.Placement{Address: (addressOf(mapping) + mask) &^ mask}, nil
}

func (b *backend) Release(id plugins.ObjectID) {
	if mapping, ok := b.mappings[id]; ok {
		delete(b.mappings, id)
		b.used -= uint64(len(mapping))
		_ = syscall.Munmap(mapping)
	}
}

// row returns one row of a region. The host has checked that it exists.
func (b *backend) row(r plugins.Region, y, width uint64) []byte {
	guest := b.host.GuestMemory()
	offset := r.Address + abi.USMPtr(y*r.Pitch)
	if !r.InGuest() {
		offset -= addressOf(guest)
	}
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(&guest[0]), offset)), width)
}

// Submit gets each command after all that it depends on, so running them in turn keeps every order.
func (b *backend) Submit(commands []*plugins.Command) {
	for _, c := range commands {
		b.host.Begin(c) // this may turn it into a marker
		c.Times.Queued = b.now()
		c.Times.Start = c.Times.Queued
		b.run(c)
		c.Times.End = b.now()
		b.host.Complete(c, nil)
	}
}

func (b *backend) run(c *plugins.Command) {
	switch c.Op {
	case plugins.OpCopy:
		for y := range c.Height {
			copy(b.row(c.Dst, y, c.Width), b.row(c.Src, y, c.Width))
		}
	case plugins.OpFill:
		for y := range c.Height {
			row := b.row(c.Dst, y, c.Width)
			for x := range c.Width {
				row[x] = c.Data[(y*c.Width+x)%uint64(len(c.Data))]
			}
		}
	case plugins.OpPrefetch, plugins.OpAdvise:
		b.host.Warn("the example backend ignores hints")
	}
}

func (b *backend) Poll()  {} // nothing is ever pending
func (b *backend) Close() {}

func (b *backend) now() uint64 { return uint64(time.Since(b.started)) + 1 }

// Status implements the optional [plugins.StatusReader].
func (b *backend) Status(plugins.DeviceID) (plugins.DeviceStatus, error) {
	now := b.now()
	return plugins.DeviceStatus{FreeMemory: memorySize - min(b.used, memorySize), DeviceTime: now, HostTime: now}, nil
}
