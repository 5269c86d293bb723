package sim

import "github.com/pihost/pihost/plugins/cuda/driver"

type event struct {
	owner  *context
	timing bool
	last   *mark // nil until it is recorded
}

// mark is one recording of an event.
type mark struct {
	owner   *context
	reached chan struct{} // closed once time is set
	time    uint64
}

func (m *mark) passed() bool {
	select {
	case <-m.reached:
		return true
	default:
		return false
	}
}

// wait returns once the mark is passed, or never will be.
func (m *mark) wait() {
	select {
	case <-m.reached:
	case <-m.owner.failed:
	}
}

// EventCreate implements [driver.Streams].
func (d *Driver) EventCreate(ctx driver.Context, timing bool) (driver.Event, error) {
	c, err := d.enter("cuEventCreate", ctx)
	if err != nil {
		return 0, err
	}
	return d.events.add(&event{owner: c, timing: timing}), nil
}

func (d *Driver) record(c *context, op *driver.Op) (*mark, error) {
	e := d.events.get(op.Event)
	if e == nil || e.owner != c {
		return nil, badHandle(op.Kind.String(), op.Event)
	}
	e.last = &mark{owner: c, reached: make(chan struct{})}
	return e.last, nil
}

// EventSynchronize implements [driver.Streams].
func (d *Driver) EventSynchronize(ctx driver.Context, handle driver.Event) error {
	const call = "cuEventSynchronize"
	e, err := lookUp(d, call, ctx, d.events, handle)
	if err != nil || e.last == nil {
		return err
	}
	e.last.wait()
	return e.owner.sticky(call)
}

// EventElapsedTime implements [driver.Streams].
func (d *Driver) EventElapsedTime(ctx driver.Context, start, end driver.Event) (float32, error) {
	const call = "cuEventElapsedTime"
	var marks [2]*mark
	for i, handle := range [...]driver.Event{start, end} {
		e, err := lookUp(d, call, ctx, d.events, handle)
		if err != nil {
			return 0, err
		}
		if marks[i] = e.last; e.last == nil || !e.timing {
			return 0, refuse(call, driver.ErrInvalidHandle, "event %d has no timing or was never recorded", handle)
		}
	}
	if !marks[0].passed() || !marks[1].passed() {
		return 0, &driver.Error{Call: call, Result: driver.ErrNotReady}
	}
	return float32(float64(int64(marks[1].time-marks[0].time)) / 1e6), nil
}

// EventQuery implements [driver.Streams].
func (d *Driver) EventQuery(ctx driver.Context, handle driver.Event) (bool, error) {
	const call = "cuEventQuery"
	e, err := lookUp(d, call, ctx, d.events, handle)
	if err != nil {
		return false, err
	}
	err = e.owner.sticky(call)
	return err == nil && (e.last == nil || e.last.passed()), err
}
