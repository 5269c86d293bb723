// Package observe is how the recorder and the timeline follow a session, and
// how what they write outlives the runner.
package observe

import (
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/plugins"
)

// Observer hears of a guest's calls and commands, on the guest's goroutine.
// What it is given is valid only until it returns.
type Observer interface {
	// Before precedes each call, whose wasm arguments it may change. After follows it, if it returns.
	Before(call spec.CallID, site plugins.SiteID, args []uint64)
	After(result abi.Result)
	// Submitted precedes a command's way to its backend. One call may submit several.
	Submitted(*Command)
	// Finished says that a command has ended. The guest may not know yet.
	Finished(serial uint64, status abi.EventStatus, times plugins.Times)
	// Seen says that the guest is learning of the end of a command or, with a
	// queue, of all that queue's. A user event has neither.
	Seen(serial uint64, queue plugins.ObjectID)
}

// Command is a command as the guest enqueued it.
type Command struct {
	// Command has its Queue and Origin, and no ID or Wait. Setting Timed asks for its times.
	*plugins.Command
	// Serial counts the commands of the run from 1. After has those of its wait list.
	Serial     uint64
	After      []uint64
	InOrder    bool
	KernelName string
}

// Guest is what an observer can ask of a session.
type Guest interface {
	// Memory is the guest's, at its present size.
	Memory() []byte
	// ViewOf returns the view of a live allocation, if it has one, and whether that is mirrored.
	ViewOf(ptr abi.USMPtr) (view abi.GuestPtr, mirrored bool)
	// Drain lets the commands that hardware has run to their end, without telling the guest. It reports false if patience ran out.
	Drain(patience time.Duration) bool
}
