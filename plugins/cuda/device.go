package cuda

import (
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// device is a GPU, with what the backend keeps in its primary context.
type device struct {
	driver  driver.Driver
	ordinal driver.Device

	major, multiprocessors uint32
	totalMemory, maxPitch  uint64
	// A kernel may use defaultLocal bytes of local memory, or up to maxLocal if it asks.
	defaultLocal, maxLocal        uint32
	concurrentManaged, integrated bool

	// ctx is zero until the device is opened.
	ctx  driver.Context
	used bool
	// A lower number is a greater priority.
	leastPriority, greatestPriority int

	idle []*stream
	// recent is the stream of the latest command.
	recent *stream
	// words is unused pinned memory for streams' progress words, at wordsAt on the device.
	words   []byte
	wordsAt driver.Ptr
	// side is a stream for the backend's own short work, or zero.
	side driver.Stream

	fences, timers eventPool
	anchor         *anchor
	helpers        *helpers
	// smallTransfers counts those that went out alone for want of the helpers.
	smallTransfers int
}

// open gives a device with its context made.
func (b *Backend) open(id plugins.DeviceID) (*device, error) {
	d := b.devices[id]
	if d.ctx != 0 {
		return d, nil
	}
	ctx, err := b.driver.DevicePrimaryCtxRetain(d.ordinal)
	if err != nil {
		return nil, err
	}
	if d.leastPriority, d.greatestPriority, err = b.driver.CtxGetStreamPriorityRange(ctx); err != nil {
		return nil, err
	}
	d.ctx = ctx
	d.fences, d.timers = eventPool{device: d}, eventPool{device: d, timing: true}
	return d, nil
}

// runAside runs ops to their end without waiting for any command.
func (d *device) runAside(batch *driver.Batch) (err error) {
	defer batch.Reset()
	if d.side == 0 {
		if d.side, err = d.driver.StreamCreate(d.ctx, d.greatestPriority); err != nil {
			return err
		}
	}
	for i := range batch.Ops {
		batch.Ops[i].Stream = d.side
	}
	if _, err := d.driver.Submit(d.ctx, batch); err != nil {
		return err
	}
	return d.driver.StreamSynchronize(d.ctx, d.side)
}

// SetPeerAccess implements [plugins.PeerLinker].
func (b *Backend) SetPeerAccess(id, peerID plugins.DeviceID, enabled bool) error {
	d, err := b.open(id)
	if err != nil {
		return coded(err)
	}
	peer, err := b.open(peerID)
	if err != nil {
		return coded(err)
	}
	if enabled {
		return coded(b.driver.CtxEnablePeerAccess(d.ctx, peer.ctx))
	}
	return coded(b.driver.CtxDisablePeerAccess(d.ctx, peer.ctx))
}

// eventPool reuses a device's events of one kind.
type eventPool struct {
	device *device
	timing bool
	free   []driver.Event
}

func (p *eventPool) get() (driver.Event, error) {
	if len(p.free) == 0 {
		return p.device.driver.EventCreate(p.device.ctx, p.timing)
	}
	event := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return event, nil
}

func (p *eventPool) put(event driver.Event) {
	if event != 0 {
		p.free = append(p.free, event)
	}
}
