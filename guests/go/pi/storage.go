//go:build wasip1

package pi

import (
	"math/bits"
	"runtime"
	"sync"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

const (
	// maxIdleStorage bounds the blocks that are kept for reuse, which spares zeroing new ones.
	maxIdleStorage = 512 << 20
	// heapLimit is wasm's address space, less a reserve for the guest's other needs.
	heapLimit = 1<<32 - 64<<20
	// checkEvery is how much new storage may be made between looks at the heap's size.
	checkEvery = 16 << 20
)

// Sizes are rounded up to classes, so that close ones share blocks.
const (
	classBits          = 2
	classesPerDoubling = 1 << classBits
	// A small allocation also takes an idle block of up to four times its size. That
	// keeps the pool compact, and each new page of it is slow to pin.
	smallBlock = 4 << 20
	reach      = 2 * classesPerDoubling
)

// sizeClass numbers the class of a size, and gives the size of its blocks.
func sizeClass(size uint64) (class int, rounded uint64) {
	shift := max(bits.Len64(size-1)-classBits-1, 0)
	steps := (size-1)>>shift + 1
	return shift*classesPerDoubling + int(steps), steps << shift
}

type block struct {
	address abi.GuestPtr
	class   int
	bytes   []byte
	next    *block // among the idle ones of its class
}

// storagePool is the Go memory behind host and shared allocations.
type storagePool struct {
	sync.Mutex
	// blocks keeps alive those that are idle and those that the host has not handed back.
	blocks map[abi.GuestPtr]*block
	// recent has blocks by their hash, which is much faster than the map.
	recent    [256]*block
	idle      [32 * classesPerDoubling]*block
	idleBytes uint64
	// unchecked counts the bytes made since the last look at the heap.
	unchecked uint64
	// reclaimable is written by the host, from the first block on.
	reclaimable uint32
}

var storage storagePool

// lend returns storage for an allocation. With none, the host says what is wrong.
func (p *storagePool) lend(size uint64, alignment uint32) (abi.GuestPtr, uint64) {
	var needed uint64
	if raw.USMStorageSize(size, alignment, &needed) != abi.Success || needed == 0 {
		return 0, 0
	}
	p.Lock()
	b := p.take(needed)
	p.Unlock()
	if b == nil {
		return 0, 0
	}
	return b.address, needed
}

func hash(address abi.GuestPtr) uint8 { return uint8(address * 0x9E3779B1 >> 24) }

func (p *storagePool) take(size uint64) *block {
	class, rounded := sizeClass(size)
	if rounded <= maxIdleStorage {
		size = rounded
	}
	largest := class
	if size < smallBlock {
		largest += reach
	}
	if p.reclaimable > 0 {
		p.reclaim(abi.False)
	}
	if b := p.reuse(class, largest); b != nil {
		return b
	}
	// Go cannot survive a make that fails, so a full heap must be seen coming.
	if !p.canGrow(size) {
		p.reclaim(abi.True)
		if b := p.reuse(class, largest); b != nil || !p.freeUp(size) {
			return b
		}
	}
	if p.blocks == nil {
		p.blocks = map[abi.GuestPtr]*block{}
		_ = raw.USMWatchReclaim(addressOf(unsafe.Pointer(&p.reclaimable))) // the address is good
	}
	b := &block{class: class, bytes: make([]byte, size)}
	b.address = addressOf(unsafe.Pointer(&b.bytes[0]))
	p.blocks[b.address] = b
	return b
}

func (p *storagePool) reuse(smallest, largest int) *block {
	for class := smallest; class <= largest; class++ {
		if b := p.idle[class]; b != nil {
			p.idle[class], b.next = b.next, nil
			p.idleBytes -= uint64(len(b.bytes))
			return b
		}
	}
	return nil
}

func (p *storagePool) canGrow(size uint64) bool {
	if p.unchecked += size; p.unchecked >= checkEvery {
		if growth, _ := heapRoom(); growth < size {
			return false
		}
		p.unchecked = 0
	}
	return true
}

// freeUp reports whether the heap has room for size once all that is idle is gone.
func (p *storagePool) freeUp(size uint64) bool {
	p.dropIdle()
	runtime.GC()
	_, free := heapRoom()
	if free >= size {
		p.unchecked = 0
	}
	return free >= size
}

// heapRoom says how far the heap can grow, and how much of it is free.
func heapRoom() (growth, free uint64) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return heapLimit - min(stats.Sys, heapLimit), stats.HeapIdle
}

func (p *storagePool) dropIdle() {
	for class, b := range p.idle {
		for ; b != nil; b = b.next {
			delete(p.blocks, b.address)
		}
		p.idle[class] = nil
	}
	clear(p.recent[:])
	p.idleBytes = 0
}

// reclaim takes back what the host is done with, or with wait all that was freed.
func (p *storagePool) reclaim(wait abi.Bool) {
	var address abi.GuestPtr
	for (wait == abi.True || p.reclaimable > 0) && raw.USMReclaim(wait, &address) == abi.Success && address != 0 {
		p.recycle(address)
	}
}

func (p *storagePool) recycle(address abi.GuestPtr) {
	b := p.recent[hash(address)]
	if b == nil || b.address != address {
		if b = p.blocks[address]; b == nil { // it is of an allocation made through package raw
			return
		}
	}
	size := uint64(len(b.bytes))
	if size > maxIdleStorage {
		delete(p.blocks, address)
		return
	}
	if p.idleBytes+size > maxIdleStorage {
		p.dropIdle()
	}
	p.recent[hash(address)] = b
	p.idle[b.class], b.next = b, p.idle[b.class]
	p.idleBytes += size
}

// refused takes back the storage of an allocation that failed.
func (p *storagePool) refused(address abi.GuestPtr) {
	p.Lock()
	p.recycle(address)
	p.Unlock()
}

// freed follows a free, so that a large block is not kept until the next allocation.
func (p *storagePool) freed() {
	p.Lock()
	p.reclaim(abi.False)
	p.Unlock()
}
