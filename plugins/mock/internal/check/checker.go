// Package check finds the faults in a guest program that hardware hides.
//
// A [Checker] stands between the host and the CUDA backend. It holds commands
// back until the guest looks, runs them one at a time in a legal order that its
// seed picks, and compares the bytes that each touches with the order that PI
// promises. It gives each allocation an address of its own, far from any other.
package check

import (
	"github.com/tidwall/btree/v2"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/sim"
)

// Backend is what a [Checker] wraps, and what it is.
type Backend interface {
	plugins.Backend
	plugins.StatusReader
	plugins.GlobalFinder
	plugins.PeerLinker
}

// Checker is a [Backend], a [plugins.Stepper] and a [plugins.FreeWatcher].
type Checker struct {
	Backend
	host   plugins.Host
	driver *sim.Driver
	relay  *relay

	queues  map[plugins.ObjectID]*queue
	memory  memory
	graph   graph
	history history
	twin    twin
	schedule
	pace
	guestWatch
	verdict

	// clock is the device's, in nanoseconds. Only the guest's calls and its commands move it.
	clock     uint64
	spareCore *core
	// ruined says that a kernel has left a sticky error in some context.
	ruined bool
}

// The simulated clock starts at clockStart. A call or a command takes callNanos, and a transfer more by its size.
const (
	clockStart   = 1_000_000_000
	callNanos    = 1000
	bytesPerNano = 50
)

// New makes a checker around the backend that open gives. That backend must use
// drv, which runs its work inline, and must pass each command on as it comes.
func New(host plugins.Host, drv *sim.Driver, options plugins.Options, open func(plugins.Host) (Backend, error)) (*Checker, error) {
	k := &Checker{
		host: host, driver: drv, relay: &relay{Host: host, driver: drv},
		queues:     map[plugins.ObjectID]*queue{},
		memory:     newMemory(host.GuestMemory(), uint64(options.Index)),
		graph:      newGraph(),
		history:    history{segments: map[*allocation]*btree.Map[uint64, *segment]{}},
		twin:       twin{guest: host.GuestMemory(), pages: map[uint64]*twinPage{}},
		schedule:   newSchedule(options.Seed),
		pace:       pace{roomAt: maxPending, silence: longestSilence},
		guestWatch: guestWatch{credit: watchReserve},
		clock:      clockStart,
	}
	var err error
	if k.Backend, err = open(k.relay); err != nil {
		return nil, err
	}
	k.relay.backend = k.Backend
	return k, nil
}

// command is what the checker remembers of a command.
type command struct {
	vertex
	id     plugins.CommandID
	op     plugins.Op
	queue  *queue
	origin plugins.Origin
	kernel string
	// precedes is the last command that it was found to come before.
	precedes plugins.CommandID
	// task is nil once it has run.
	task *task
}

// task is what a command needs until it has run.
type task struct {
	// order is the host's command, or nil if it was refused and only keeps its place in the graph.
	order   *plugins.Command
	launch  *sim.Launch
	watches []watch
	// shows says that the guest could see it run by reading memory.
	shows bool
	turn
}

// Describe implements [plugins.Backend]. Pools would hide the edges of allocations.
func (k *Checker) Describe() plugins.Description {
	description := k.Backend.Describe()
	description.Pools = plugins.Pools{}
	return description
}

// Status implements [plugins.StatusReader] with the simulated clock.
func (k *Checker) Status(device plugins.DeviceID) (plugins.DeviceStatus, error) {
	status, err := k.Backend.Status(device)
	k.clock += callNanos
	status.DeviceTime, status.HostTime = k.clock, k.clock
	return status, err
}

// CreateQueue implements [plugins.Backend].
func (k *Checker) CreateQueue(q plugins.Queue) error {
	err := k.Backend.CreateQueue(q)
	if err == nil {
		k.queues[q.ID] = &queue{Queue: q}
	}
	return err
}

// Release implements [plugins.Backend].
func (k *Checker) Release(id plugins.ObjectID) {
	k.releaseAllocation(id)
	delete(k.queues, id)
	k.Backend.Release(id)
}

// Submit implements [plugins.Backend].
func (k *Checker) Submit(orders []*plugins.Command) {
	for _, order := range orders {
		k.guestCalled()
		k.submit(order)
	}
	k.makeRoom()
}

func (k *Checker) submit(order *plugins.Command) {
	c := &command{id: order.ID, op: order.Op, queue: k.queues[order.Queue], origin: order.Origin, task: &task{order: order}}
	k.graph.add(c, order.Wait, order.Joins)
	k.admit(c)
	k.clock += callNanos
	order.Times.Queued = k.clock

	// The driver answers for launches and hints now, as it would natively. Neither
	// touches memory yet: a hint never does, and a launch is only captured.
	err := k.halted
	switch {
	case err != nil:
	case order.Op == plugins.OpLaunch:
		if c.task.launch, err = k.relay.capture(order, nil); err == nil {
			c.kernel = c.task.launch.Kernel.Name
		}
	case order.Op == plugins.OpPrefetch || order.Op == plugins.OpAdvise:
		err = k.deliver(order)
	}
	if err != nil {
		k.refuse(c, err)
		return
	}
	k.watchGuest(c)
}

// refuse fails a command without waiting for its turn.
func (k *Checker) refuse(c *command, err error) {
	if order := c.task.order; order != nil {
		c.task.order = nil
		if !c.task.begun {
			k.host.Begin(order)
		}
		k.host.Complete(order, err)
	}
}

// deliver runs a command on the backend, with the driver's addresses in place of the guest's.
func (k *Checker) deliver(order *plugins.Command) error {
	translated := *order
	translated.Dst.Address = k.memory.driverAddress(order.Dst.Address)
	translated.Src.Address = k.memory.driverAddress(order.Src.Address)
	return k.relay.run(&translated)
}

// Close implements [plugins.Backend].
func (k *Checker) Close() {
	for _, c := range k.parked {
		c.task.core.stop()
	}
	if k.spareCore != nil {
		k.spareCore.stop()
	}
	k.Backend.Close()
}
