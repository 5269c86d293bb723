//go:build !amd64

package ring

import "sync/atomic"

// publish stores a position after all earlier stores.
func publish(position *atomic.Uint64, value uint64) { position.Store(value) }
