//go:build wasip1

package pi

import (
	"sync"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Event stands for the end of a command.
type Event abi.Event

// NewEvent makes an event that is already complete.
func (c Context) NewEvent() (Event, error) {
	var event abi.Event
	err := Check(raw.EventCreate(abi.Context(c), &event))
	return Event(event), err
}

// NewUserEvent makes an event that holds back the commands that wait for it,
// until [Event.Complete] or [Event.Fail].
func (c Context) NewUserEvent() (Event, error) {
	var event abi.Event
	err := Check(raw.UserEventCreate(abi.Context(c), &event))
	return Event(event), err
}

// Complete completes a user event.
func (e Event) Complete() error { return Check(raw.EventSetStatus(abi.Event(e), abi.EventComplete)) }

// Fail fails a user event with an error code, and so the commands that wait for it.
func (e Event) Fail(code abi.Result) error {
	if code >= 0 {
		return abi.Errorf(abi.ErrInvalidValue, "pi: an event cannot fail with %d, which is no error code", int32(code))
	}
	return Check(raw.EventSetStatus(abi.Event(e), abi.EventStatus(code)))
}

// Wait waits for events, which may be of several contexts, and returns the failure of one if any failed.
func Wait(events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	return Check(raw.EventsWait(uint32(len(events)), (*abi.Event)(&events[0])))
}

// Wait waits for the event and returns its command's failure.
func (e Event) Wait() error { return Check(raw.EventsWait(1, (*abi.Event)(&e))) }

// Status says how far the command has come. A negative status is the code that it failed with.
func (e Event) Status() (abi.EventStatus, error) {
	if err := Check(e.Query(abi.EventInfoCommandExecutionStatus, sizeOf[abi.EventStatus](), bytesOf(&waiting.value), nil)); err != nil {
		return 0, err
	}
	return abi.EventStatus(waiting.value), nil
}

// Time waits for the event and gives one of its times on the device's clock.
func (e Event) Time(key abi.ProfilingInfo) (time.Duration, error) {
	if err := Check(raw.EventGetProfilingInfo(abi.Event(e), key, sizeOf[uint64](), bytesOf(&waiting.value), nil)); err != nil {
		return 0, err
	}
	return time.Duration(waiting.value), nil
}

// Retain adds a reference, which needs a Close of its own.
func (e Event) Retain() error { return Check(raw.EventRetain(abi.Event(e))) }

// Close drops a reference, and leaves the command to run. It does nothing to the zero Event.
func (e Event) Close() error {
	if e == 0 {
		return nil
	}
	return Check(raw.EventRelease(abi.Event(e)))
}

// callbacks holds the funcs that the host knows by number.
var callbacks struct {
	sync.Mutex
	last  abi.GuestPtr
	funcs map[abi.GuestPtr]func(abi.EventStatus)
}

// OnStatus has f called once, inside a later call that waits or polls, when the
// event has reached the status or failed. The event may be closed meanwhile.
func (e Event) OnStatus(status abi.EventStatus, f func(abi.EventStatus)) error {
	if f == nil {
		return abi.Errorf(abi.ErrInvalidValue, "pi: the callback is nil")
	}
	callbacks.Lock()
	defer callbacks.Unlock()
	if callbacks.funcs == nil {
		callbacks.funcs = map[abi.GuestPtr]func(abi.EventStatus){}
	}
	callbacks.last++
	for callbacks.last == 0 || callbacks.funcs[callbacks.last] != nil {
		callbacks.last++
	}
	err := Check(raw.EventSetCallback(abi.Event(e), status, callbacks.last, 0))
	if err == nil {
		callbacks.funcs[callbacks.last] = f
	}
	return err
}

// OnComplete is [Event.OnStatus] for the command's end. f gets nil or the abi.Result that it failed with.
func (e Event) OnComplete(f func(error)) error {
	if f == nil {
		return e.OnStatus(abi.EventComplete, nil)
	}
	return e.OnStatus(abi.EventComplete, func(status abi.EventStatus) {
		if status < 0 {
			f(abi.Result(status))
		} else {
			f(nil)
		}
	})
}

func runCallbacks() {
	var due abi.Callback
	for raw.TakeCallback(&due) == abi.Success && due.Notify != 0 {
		callbacks.Lock()
		f := callbacks.funcs[due.Notify]
		delete(callbacks.funcs, due.Notify)
		callbacks.Unlock()
		if f != nil {
			f(due.Status)
		}
	}
}
