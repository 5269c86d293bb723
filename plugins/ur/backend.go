// Package ur is a backend over Unified Runtime's loader, and so over each of
// upstream's adapters. It passes allocations and commands on one by one, as the
// guest wrote them. It uses nothing of pihost but the public kit.
package ur

// #include <stdio.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

type backend struct {
	host      plugins.Host
	raw, sync bool
	release   string
	platforms []plugins.Platform
	devices   []*device

	contexts    map[plugins.ObjectID]*context
	queues      map[plugins.ObjectID]*queue
	programs    map[plugins.ObjectID]*program
	kernels     map[plugins.ObjectID]*kernel
	allocations map[plugins.ObjectID]*allocation
	// memoryChanges counts allocations and frees.
	memoryChanges uint64

	schedule
}

var _ interface {
	plugins.Verbatim
	plugins.Mirror
	plugins.StatusReader
	plugins.GlobalFinder
	plugins.PeerLinker
} = (*backend)(nil)

type context struct {
	*adapter
	handle C.ur_context_handle_t
}

// New is a [plugins.Factory]. Its settings are loader and adapter, each a path.
func New(host plugins.Host, options plugins.Options) (plugins.Backend, error) {
	path, err := findLoader(options.Settings)
	if err != nil {
		return nil, err
	}
	l, err := openLoader(path)
	if err != nil {
		return nil, err
	}
	adapters, err := l.adapters(options.Settings.Path("adapter"))
	if err != nil {
		return nil, err
	}
	// Left to search, the loader could take an adapter that has not been checked.
	os.Setenv("UR_ADAPTERS_FORCE_LOAD", `"`+strings.Join(adapters, `","`)+`"`)
	host.Logger().Info("loading Unified Runtime", "loader", path, "release", l.release, "adapters", adapters)
	b := &backend{
		host: host, raw: options.Raw, sync: options.Sync, release: l.release,
		contexts: map[plugins.ObjectID]*context{}, queues: map[plugins.ObjectID]*queue{}, programs: map[plugins.ObjectID]*program{},
		kernels: map[plugins.ObjectID]*kernel{}, allocations: map[plugins.ObjectID]*allocation{},
	}
	b.call = new(C.shim_command)
	C.shim_name_fatal_call()
	C.setlinebuf(C.stdout)
	if err := b.discover(l); err != nil {
		return nil, fmt.Errorf("%s with %s: %w", path, strings.Join(adapters, ", "), err)
	}
	return b, nil
}

func (b *backend) Describe() plugins.Description {
	return plugins.Description{Name: "ur", Release: b.release, Platforms: b.platforms, Verbatim: true, Settings: []string{"loader", "adapter"}}
}

func (b *backend) CreateContext(request plugins.Context) error {
	devices := make([]C.ur_device_handle_t, len(request.Devices))
	for i, id := range request.Devices {
		devices[i] = b.devices[id].handle
	}
	a := b.devices[request.Devices[0]].adapter
	var handle C.ur_context_handle_t
	err := a.check(C.call_urContextCreate(C.uint32_t(len(devices)), &devices[0], nil, &handle))
	if err == nil {
		b.contexts[request.ID] = &context{a, handle}
	}
	return err
}

// Supports2D implements [plugins.Verbatim].
func (b *backend) Supports2D(id plugins.ObjectID) (plugins.Support2D, error) {
	has := func(key C.ur_context_info_t) bool {
		return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
			return C.call_urContextGetInfo(b.contexts[id].handle, key, size, value, needed)
		}).number() != 0
	}
	return plugins.Support2D{Fill: has(C.UR_CONTEXT_INFO_USM_FILL2D_SUPPORT), Copy: has(C.UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT)}, nil
}

// queueFlags leaves out DISCARD_EVENTS, since events are how the backend sees a command end.
var queueFlags = []pair[abi.QueueFlags]{
	{abi.QueueOutOfOrderExecModeEnable, C.UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE},
	{abi.QueueProfilingEnable, C.UR_QUEUE_FLAG_PROFILING_ENABLE},
	{abi.QueuePriorityLow, C.UR_QUEUE_FLAG_PRIORITY_LOW},
	{abi.QueuePriorityHigh, C.UR_QUEUE_FLAG_PRIORITY_HIGH},
	{abi.QueueSubmissionNoImmediate, C.UR_QUEUE_FLAG_SUBMISSION_BATCHED},
	{abi.QueueSubmissionImmediate, C.UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE},
}

// pair is one bit in PI's numbering and in UR's.
type pair[PI ~uint32 | ~uint64] struct {
	pi PI
	ur C.uint32_t
}

func translate[PI ~uint32 | ~uint64](bits PI, table []pair[PI]) (translated C.uint32_t) {
	for _, bit := range table {
		if bits&bit.pi != 0 {
			translated |= bit.ur
		}
	}
	return translated
}

func (b *backend) CreateQueue(request plugins.Queue) error {
	q := &queue{Queue: request, device: b.devices[request.Device]}
	properties := C.ur_queue_properties_t{stype: C.UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, flags: translate(request.Flags, queueFlags)}
	var handle C.ur_queue_handle_t
	err := q.device.check(C.call_urQueueCreate(b.contexts[request.Context].handle, q.device.handle, &properties, &handle))
	if q.handle = handle; err == nil {
		b.queues[request.ID] = q
	}
	return err
}

func (b *backend) Release(id plugins.ObjectID) {
	var err error
	if a := take(b.allocations, id); a != nil {
		err = b.free(a.context, a.address())
	} else if k := take(b.kernels, id); k != nil {
		err = k.device.check(C.call_urKernelRelease(k.handle))
	} else if p := take(b.programs, id); p != nil {
		err = p.device.check(C.call_urProgramRelease(p.handle))
	} else if q := take(b.queues, id); q != nil {
		err = q.device.check(C.call_urQueueRelease(q.handle))
	} else if c := take(b.contexts, id); c != nil {
		err = c.check(C.call_urContextRelease(c.handle))
	}
	if err != nil {
		b.host.Warn(err.Error())
	}
}

func take[T any](objects map[plugins.ObjectID]*T, id plugins.ObjectID) *T {
	defer delete(objects, id)
	return objects[id]
}

// Close leaves the teardown to the process's exit: commands may still be running.
// Go's exit would drop what kernels and tracing have printed.
func (b *backend) Close() { C.fflush(nil) }
