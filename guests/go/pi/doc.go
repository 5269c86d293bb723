// Package pi is the Go SDK for pihost guests, which are built with
// GOOS=wasip1 GOARCH=wasm.
//
// Every error is an *abi.Error with the host's message, and matches its result
// code under errors.Is. Objects are small values that name a handle: copy them
// freely, and Close each once.
//
// A command returns an Event, which must be closed too, unless its queue came
// from Queue.WithoutEvents. The package keeps the Go memory of a pending copy
// alive; not touching it before the copy ends is up to the caller.
//
// Goroutines may share the package, but a guest has one thread: a call that
// waits holds up all of them. Callbacks run inside such calls.
package pi
