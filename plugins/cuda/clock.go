package cuda

import (
	"math"
	"time"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// anchorLife bounds the spans that the driver measures, since it gives them as
// float32 milliseconds: a second is exact to 60 ns, an hour only to 0.25 ms.
const anchorLife = uint64(time.Second)

// anchor is an event whose time is known on both clocks.
type anchor struct {
	event                driver.Event
	deviceTime, hostTime uint64
	users                int
}

// readClock gives the device's time and the host's, renewing the anchor if it is old.
func (b *Backend) readClock(d *device) (deviceTime, hostTime uint64, err error) {
	hostTime = b.driver.Now()
	if d.anchor == nil || hostTime-d.anchor.hostTime > anchorLife {
		if err := b.renewAnchor(d); err != nil {
			return 0, 0, err
		}
		hostTime = d.anchor.hostTime
	}
	return d.anchor.deviceTime + hostTime - d.anchor.hostTime, hostTime, nil
}

func (b *Backend) renewAnchor(d *device) error {
	event, err := d.timers.get()
	if err != nil {
		return err
	}
	b.side.Ops = append(b.side.Ops, driver.Op{Kind: driver.OpEventRecord, Event: event})
	if err := d.runAside(&b.side); err != nil {
		return err
	}
	now := b.driver.Now()
	fresh := &anchor{event: event, deviceTime: now, hostTime: now, users: 1}
	if old := d.anchor; old != nil {
		span, err := d.elapsed(old.event, event)
		if err != nil {
			return err
		}
		fresh.deviceTime = old.deviceTime + span
		d.dropAnchor(old)
	}
	d.anchor = fresh
	return nil
}

func (d *device) dropAnchor(a *anchor) {
	if a.users--; a.users == 0 {
		d.timers.put(a.event)
	}
}

// elapsed gives nanoseconds.
func (d *device) elapsed(start, end driver.Event) (uint64, error) {
	milliseconds, err := d.driver.EventElapsedTime(d.ctx, start, end)
	return uint64(math.Round(max(0, float64(milliseconds)) * 1e6)), err
}

// bracket is the events around a command that is timed or may print. Only a
// timed one has a start and an anchor.
type bracket struct {
	start, end driver.Event
	anchor     *anchor
	// next is the bracket that has taken end as its start, which is then at startTime.
	next      *bracket
	shares    bool
	startTime uint64
}

// follow makes the end of a bracket that was recorded just now the start of another.
// That halves the driver's work for a run of timed commands.
func (d *device) follow(earlier, later *bracket) {
	d.timers.put(later.start)
	earlier.next, later.start, later.shares = later, earlier.end, true
}

func (b *Backend) newBracket(d *device, cmd *plugins.Command) (*bracket, error) {
	end, err := d.timers.get()
	if err != nil || !cmd.Timed {
		return &bracket{end: end}, err
	}
	start, err := d.timers.get()
	if err != nil {
		return nil, err
	}
	if cmd.Times.Queued, _, err = b.readClock(d); err != nil {
		return nil, err
	}
	d.anchor.users++
	return &bracket{start: start, end: end, anchor: d.anchor}, nil
}

// readBracket writes out what a command that has ended printed, and fills in its times.
func (d *device) readBracket(e *entry) error {
	br, cmd := e.bracket, e.cmd
	if e.prints() {
		// This fails only after a later command's fault, which that command reports.
		_ = d.driver.EventSynchronize(d.ctx, br.end)
	}
	if !cmd.Timed {
		return nil
	}
	times := &cmd.Times
	if times.Start = br.startTime; !br.shares {
		delay, err := d.elapsed(br.anchor.event, br.start)
		if err != nil {
			return err
		}
		times.Start = br.anchor.deviceTime + delay
	}
	duration, err := d.elapsed(br.start, br.end)
	times.End = times.Start + duration
	times.Queued = min(times.Queued, times.Start)
	if br.next != nil {
		br.next.startTime = times.End
	}
	return err
}

func (d *device) dropBracket(br *bracket) {
	d.timers.put(br.start)
	if br.next == nil {
		d.timers.put(br.end)
	}
	if br.anchor != nil {
		d.dropAnchor(br.anchor)
	}
}

// Status implements [plugins.StatusReader].
func (b *Backend) Status(id plugins.DeviceID) (status plugins.DeviceStatus, err error) {
	d, err := b.open(id)
	if err != nil {
		return status, coded(err)
	}
	if status.FreeMemory, _, err = b.driver.MemGetInfo(d.ctx); err != nil {
		return status, coded(err)
	}
	status.DeviceTime, status.HostTime, err = b.readClock(d)
	return status, coded(err)
}
