package mock_test

import (
	"sync/atomic"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// These are right programs that come close to a finding.

func TestInterleavedWrites(t *testing.T) {
	eachMode(t, func(r *rig) {
		q, s := r.queue(outOfOrder), r.alloc(abi.MemShared, 12*32)
		r.launch(q, "store", 32, s, 3)
		r.launch(q, "store", 32, s.at(4), 3)
		s.words()[2] = 9
		r.finish(q)
		r.expect("the first words", [6]uint32(s.words()), [6]uint32{1, 1, 9, 2, 2, 0})
	})
}

func TestFillingABufferWhileItsEarlierPartsAreInUse(t *testing.T) {
	eachMode(t, func(r *rig) {
		q, in, out := r.queue(inOrder), r.alloc(abi.MemShared, 4*64), r.alloc(abi.MemHost, 4*64)
		for i := range 64 {
			in.words()[i] = uint32(i)
			r.launch(q, "add", 1, in.at(4*i), in, out.at(4*i))
		}
		r.finish(q)
		r.expect("the last sum", out.words()[63], uint32(63))
	})
}

func TestACommandsWritesAreNotTheGuests(t *testing.T) {
	eachMode(t, func(r *rig) {
		q, h, plain := r.queue(inOrder), r.alloc(abi.MemHost, 64), r.alloc(abi.MemUnknown, 64)
		stored := r.launch(q, "store", 16, h, 1)
		copied := r.copy(q, plain, h, 64)
		r.wait(stored)
		r.wait(copied)
		r.expect("the last word", plain.words()[15], uint32(16))
	})
}

func TestUnorderedAtomics(t *testing.T) {
	eachMode(t, func(r *rig) {
		q, counter := r.queue(outOfOrder), r.alloc(abi.MemShared, 4)
		r.launch(q, "count", 512, counter)
		r.launch(q, "count", 256, counter)
		atomic.AddUint32(&counter.words()[0], 1)
		r.finish(q)
		r.expect("the count", counter.words()[0], uint32(769))
	})
}

func TestABarrierInABlock(t *testing.T) {
	eachMode(t, func(r *rig) {
		out := r.alloc(abi.MemHost, 256)
		r.wait(r.launch(r.queue(inOrder), "swap", 64, out, 1))
		r.expect("the first word", out.words()[0], uint32(63))
	})
}

func TestPollingOrdersCommands(t *testing.T) {
	eachMode(t, func(r *rig) {
		d := r.alloc(abi.MemDevice, 64)
		first := r.launch(r.queue(inOrder), "store", 16, d, 1)
		r.pollUntil(func() bool { return r.ended(first) })
		r.fill(r.queue(inOrder), d, 64, 0)
	})
}

func TestAKernelThatWaitsForTheGuest(t *testing.T) {
	for name, polls := range map[string]int{"before it starts": 0, "while it spins": 8} {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(r *rig) {
				mailbox, out := r.alloc(abi.MemHost, 8), r.alloc(abi.MemHost, 8)
				q := r.queue(inOrder)
				relayed := r.launch(q, "relay", 1, mailbox, out)
				copied := r.copy(q, out.at(4), mailbox.at(4), 4)
				for range polls {
					r.expect("the end of the kernel", r.ended(relayed), false)
				}
				// The spinning kernel holds up no other queue.
				r.wait(r.launch(r.queue(inOrder), "store", 16, r.alloc(abi.MemDevice, 64), 1))
				mailbox.words()[1] = 42
				atomic.StoreUint32(&mailbox.words()[0], 1)
				r.wait(copied)
				r.expect("the message", [2]uint32(out.words()), [2]uint32{42, 42})
			})
		})
	}
}

func TestAKernelThatWaitsForAnotherQueue(t *testing.T) {
	eachMode(t, func(r *rig) {
		mailbox, out := r.alloc(abi.MemShared, 8), r.alloc(abi.MemHost, 4)
		relayed := r.launch(r.queue(inOrder), "relay", 1, mailbox, out)
		other := r.queue(inOrder)
		r.fill(other, mailbox.at(4), 4, 2)
		r.fill(other, mailbox, 1, 1)
		r.wait(relayed)
		r.expect("the message", out.words()[0], uint32(0x02020202))
	})
}

func TestAGuestThatSpinsOnAView(t *testing.T) {
	eachMode(t, func(r *rig) {
		r.t.(*testing.T).Parallel()
		q, counter := r.queue(inOrder), r.alloc(abi.MemShared, 4)
		for round := range uint32(20) {
			r.launch(q, "count", 1, counter)
			r.pollUntil(func() bool { return atomic.LoadUint32(&counter.words()[0]) > round })
		}
	})
}

func TestAGuestThatSpinsOnAViewAndWaitsForOtherWork(t *testing.T) {
	eachMode(t, func(r *rig) {
		busy, flag, d := r.queue(inOrder), r.alloc(abi.MemHost, 4), r.alloc(abi.MemDevice, 4)
		r.launch(r.queue(inOrder), "count", 1, flag)
		r.pollUntil(func() bool {
			r.wait(r.fill(busy, d, 4, 0))
			return atomic.LoadUint32(&flag.words()[0]) == 1
		})
		r.fill(busy, flag, 4, 0)
	})
}

func TestAFreeBeforeTheWait(t *testing.T) {
	r := newRig(t, checked)
	d := r.alloc(abi.MemDevice, 64)
	r.launch(r.queue(inOrder), "store", 16, d, 1)
	r.free(d)
	r.mustBeClean()
}

func TestPeerAccess(t *testing.T) {
	for _, options := range []plugins.Options{checked, {}} {
		r := newRig(t, on("two-gpus", options))
		r.device = 0
		theirs, out := r.alloc(abi.MemDevice, 64), r.alloc(abi.MemHost, 64)
		r.device = 1
		r.must(r.backend.(plugins.PeerLinker).SetPeerAccess(1, 0, true))
		q := r.queue(inOrder)
		r.launch(q, "store", 16, theirs, 1)
		r.wait(r.copy(q, out, theirs, 64))
		r.expect("the last word", out.words()[15], uint32(16))
		r.mustBeClean()
	}
}
