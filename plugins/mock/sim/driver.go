// Package sim is a simulated CUDA driver. It follows the driver's documented
// rules for the machine in a profile, and runs PTX on the CPU.
package sim

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// Config says how a [Driver] is used.
type Config struct {
	// Guest is memory whose pages get the same device addresses on every run
	// when they are registered. Other pages keep their host addresses.
	Guest []byte
	// Index keeps the addresses of one run's drivers apart. It is below 16.
	Index int
	// Stdout takes what kernels print, from any goroutine. Nil discards it.
	Stdout io.Writer
	// Inline runs all work before Submit returns, however long it takes.
	// Otherwise only small work is, and the rest runs beside the caller.
	Inline bool
}

// Driver is a [driver.Driver] and a [driver.Adopter].
type Driver struct {
	// Intercept, if set, is given each launch in place of running it, on the
	// goroutine that would have. An error is the kernel's fault.
	Intercept func(*Launch) error

	profile      *profile.Profile
	config       Config
	started      time.Time
	contexts     []*context
	space        addressSpace
	guestAddress driver.Ptr

	modules   handles[driver.Module, module]
	functions handles[driver.Function, function]
	streams   handles[driver.Stream, stream]
	events    handles[driver.Event, event]
	graphs    handles[driver.Graph, graph]

	busyStreams atomic.Int32
	// unstarted counts those whose goroutine has yet to run.
	unstarted atomic.Int32
}

// New starts a driver for a machine.
func New(machine *profile.Profile, config Config) *Driver {
	d := &Driver{profile: machine, config: config, started: time.Now()}
	d.guestAddress = FirstAddress + driver.Ptr(config.Index)*rangeSize
	d.space.low, d.space.high = d.guestAddress+guestSize, d.guestAddress+rangeSize
	d.space.next = d.space.low
	for i := range machine.Devices {
		c := &context{
			Device: &machine.Devices[i], ordinal: driver.Device(i), space: &d.space,
			failed: make(chan struct{}), peers: make([]atomic.Bool, len(machine.Devices)),
			limits: limitsOf(machine.Devices[i].Attributes),
		}
		c.poll = c.pollKernel
		d.contexts = append(d.contexts, c)
	}
	return d
}

// handles is a table of objects. A handle is an index from 1, never used twice.
type handles[H ~uint64, T any] []*T

func (h *handles[H, T]) add(object *T) H {
	*h = append(*h, object)
	return H(len(*h))
}

func (h handles[H, T]) get(handle H) *T {
	if uint64(handle-1) >= uint64(len(h)) {
		return nil
	}
	return h[handle-1]
}

func (h handles[H, T]) remove(handle H) { h[handle-1] = nil }

// context is a device's primary context.
type context struct {
	*profile.Device
	ordinal driver.Device
	limits  launchLimits
	poll    func(waiting bool) error // pollKernel, bound once
	space   *addressSpace
	used    uint64        // bytes of device memory
	peers   []atomic.Bool // by ordinal: whose memory its kernels may touch

	fault    atomic.Pointer[driver.Error]
	failOnce sync.Once
	failed   chan struct{} // closed once fault is set
	// noticed says that a call has returned the fault. Until one has, calls that
	// do not ask after work go on succeeding, as they do while a real kernel runs.
	noticed bool
}

func (c *context) has(attribute driver.Attribute) bool { return c.Attributes[attribute] != 0 }

// ruin makes an error sticky.
func (c *context) ruin(fault *driver.Error) {
	c.failOnce.Do(func() {
		c.fault.Store(fault)
		close(c.failed)
	})
}

// sticky returns the error that ruined the context, as the answer to a call that asks after its work.
func (c *context) sticky(call string) error {
	fault := c.fault.Load()
	if fault == nil {
		return nil
	}
	c.noticed = true
	repeated := *fault
	repeated.Call = call
	return &repeated
}

func refuse(call string, result driver.Result, format string, args ...any) error {
	return &driver.Error{Call: call, Result: result, Detail: fmt.Sprintf(format, args...)}
}

// enter finds a call's context, which must be able to work.
func (d *Driver) enter(call string, ctx driver.Context) (*context, error) {
	if uint64(ctx-1) >= uint64(len(d.contexts)) {
		return nil, refuse(call, driver.ErrInvalidContext, "there is no context %d", ctx)
	}
	c := d.contexts[ctx-1]
	if c.noticed {
		return c, c.sticky(call)
	}
	return c, nil
}

func (d *Driver) device(call string, device driver.Device) (*context, error) {
	if device < 0 || int(device) >= len(d.contexts) {
		return nil, refuse(call, driver.ErrInvalidDevice, "there is no device %d", device)
	}
	return d.contexts[device], nil
}

// DriverGetVersion implements [driver.Devices].
func (d *Driver) DriverGetVersion() (int, error) {
	return 1000*d.profile.CUDA.Major + 10*d.profile.CUDA.Minor, nil
}

// DeviceGetCount implements [driver.Devices].
func (d *Driver) DeviceGetCount() (int, error) { return len(d.contexts), nil }

// DeviceGetName implements [driver.Devices].
func (d *Driver) DeviceGetName(device driver.Device) (string, error) {
	c, err := d.device("cuDeviceGetName", device)
	if err != nil {
		return "", err
	}
	return c.Name, nil
}

// DeviceGetUUID implements [driver.Devices].
func (d *Driver) DeviceGetUUID(device driver.Device) (uuid [16]byte, err error) {
	if _, err = d.device("cuDeviceGetUuid", device); err == nil {
		copy(uuid[:], "pihost mock GPU")
		uuid[15] = byte(device)
	}
	return uuid, err
}

// DeviceTotalMem implements [driver.Devices].
func (d *Driver) DeviceTotalMem(device driver.Device) (uint64, error) {
	c, err := d.device("cuDeviceTotalMem", device)
	if err != nil {
		return 0, err
	}
	return c.Memory, nil
}

// DeviceGetAttribute implements [driver.Devices].
func (d *Driver) DeviceGetAttribute(attribute driver.Attribute, device driver.Device) (int, error) {
	const call = "cuDeviceGetAttribute"
	c, err := d.device(call, device)
	if err != nil {
		return 0, err
	}
	value, known := c.Attributes[attribute]
	if !known {
		return 0, refuse(call, driver.ErrInvalidValue, "profiles have no attribute %d", attribute)
	}
	return value, nil
}

// DeviceGetP2PAttribute implements [driver.Devices].
func (d *Driver) DeviceGetP2PAttribute(attribute driver.P2PAttribute, device, peer driver.Device) (int, error) {
	const call = "cuDeviceGetP2PAttribute"
	c, err := d.device(call, device)
	if err != nil {
		return 0, err
	}
	if other, _ := d.device(call, peer); other == nil || other == c {
		return 0, refuse(call, driver.ErrInvalidDevice, "device %d is not another device", peer)
	}
	var peers []driver.Device
	switch attribute {
	case driver.P2PAccessSupported:
		peers = c.Peers
	case driver.P2PNativeAtomicSupported:
		peers = c.AtomicPeers
	default:
		return 0, refuse(call, driver.ErrInvalidValue, "profiles have no peer attribute %d", attribute)
	}
	if slices.Contains(peers, peer) {
		return 1, nil
	}
	return 0, nil
}

// DevicePrimaryCtxRetain implements [driver.Devices].
func (d *Driver) DevicePrimaryCtxRetain(device driver.Device) (driver.Context, error) {
	if _, err := d.device("cuDevicePrimaryCtxRetain", device); err != nil {
		return 0, err
	}
	return driver.Context(device + 1), nil
}

// CtxEnablePeerAccess implements [driver.Devices].
func (d *Driver) CtxEnablePeerAccess(ctx, peer driver.Context) error {
	const call = "cuCtxEnablePeerAccess"
	c, other, err := d.enterBoth(call, ctx, peer)
	switch {
	case err != nil:
		return err
	case !slices.Contains(c.Peers, other.ordinal):
		return refuse(call, driver.ErrPeerAccessUnsupported, "device %d cannot reach device %d", c.ordinal, other.ordinal)
	case c.peers[other.ordinal].Swap(true):
		return &driver.Error{Call: call, Result: driver.ErrPeerAccessAlreadyEnabled}
	}
	return nil
}

// CtxDisablePeerAccess implements [driver.Devices].
func (d *Driver) CtxDisablePeerAccess(ctx, peer driver.Context) error {
	const call = "cuCtxDisablePeerAccess"
	c, other, err := d.enterBoth(call, ctx, peer)
	if err == nil && !c.peers[other.ordinal].Swap(false) {
		return &driver.Error{Call: call, Result: driver.ErrPeerAccessNotEnabled}
	}
	return err
}

func (d *Driver) enterBoth(call string, ctx, peer driver.Context) (c, other *context, err error) {
	if c, err = d.enter(call, ctx); err == nil {
		other, err = d.enter(call, peer)
	}
	return c, other, err
}

// CtxGetStreamPriorityRange implements [driver.Devices]. Priorities have no effect.
func (d *Driver) CtxGetStreamPriorityRange(ctx driver.Context) (least, greatest int, err error) {
	_, err = d.enter("cuCtxGetStreamPriorityRange", ctx)
	return 0, -5, err
}

// Now implements [driver.Devices]. It is real time, from one second before [New].
func (d *Driver) Now() uint64 { return uint64(time.Second + time.Since(d.started)) }
