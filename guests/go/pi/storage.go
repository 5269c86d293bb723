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

// storagePool is the Go memory behind host and shared allocations.
type storagePool struct {
	sync.Mutex
	lent      map[abi.GuestPtr][]byte // the host's until it hands them back
	idle      map[uint64][][]byte     // by size
	idleBytes uint64
	unchecked uint64
}

var storage storagePool

// blockSize rounds up by at most a sixteenth, so that sizes close to each other share blocks.
func blockSize(size uint64) uint64 {
	if size > maxIdleStorage {
		return size
	}
	step := uint64(1) << max(bits.Len64(size)-5, 0)
	return (size + step - 1) &^ (step - 1)
}

// lend returns storage for an allocation. With none, the host says what is wrong.
func (p *storagePool) lend(size uint64, alignment uint32) (abi.GuestPtr, uint64) {
	var needed uint64
	if raw.USMStorageSize(size, alignment, &needed) != abi.Success || needed == 0 {
		return 0, 0
	}
	p.Lock()
	defer p.Unlock()
	if p.lent == nil {
		p.lent, p.idle = map[abi.GuestPtr][]byte{}, map[uint64][][]byte{}
	}
	p.reclaim(abi.False)
	block := p.take(blockSize(needed))
	if block == nil {
		return 0, 0
	}
	address := addressOf(unsafe.Pointer(&block[0]))
	p.lent[address] = block
	return address, needed
}

func (p *storagePool) take(size uint64) []byte {
	if block := p.reuse(size); block != nil {
		return block
	}
	// Go cannot survive a make that fails, so a full heap must be seen coming.
	if p.unchecked += size; p.unchecked >= checkEvery {
		if growth, _ := heapRoom(); growth < size {
			p.reclaim(abi.True)
			if block := p.reuse(size); block != nil {
				return block
			}
			p.dropIdle()
			runtime.GC()
			if _, free := heapRoom(); free < size {
				return nil
			}
		}
		p.unchecked = 0
	}
	return make([]byte, size)
}

// heapRoom says how far the heap can grow, and how much of it is free.
func heapRoom() (growth, free uint64) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return heapLimit - min(stats.Sys, heapLimit), stats.HeapIdle
}

func (p *storagePool) reuse(size uint64) []byte {
	blocks := p.idle[size]
	if len(blocks) == 0 {
		return nil
	}
	last := len(blocks) - 1
	block := blocks[last]
	blocks[last] = nil
	p.idle[size] = blocks[:last]
	p.idleBytes -= size
	return block
}

func (p *storagePool) dropIdle() {
	clear(p.idle)
	p.idleBytes = 0
}

// reclaim takes back what the host is done with, or with wait all that was freed.
func (p *storagePool) reclaim(wait abi.Bool) {
	var address abi.GuestPtr
	for len(p.lent) > 0 && raw.USMReclaim(wait, &address) == abi.Success && address != 0 {
		p.recycle(address)
	}
}

func (p *storagePool) recycle(address abi.GuestPtr) {
	block := p.lent[address]
	delete(p.lent, address)
	size := uint64(len(block))
	if size == 0 || size > maxIdleStorage {
		return
	}
	if p.idleBytes+size > maxIdleStorage {
		p.dropIdle()
	}
	p.idle[size] = append(p.idle[size], block)
	p.idleBytes += size
}

// refused takes back the storage of an allocation that failed.
func (p *storagePool) refused(address abi.GuestPtr) {
	p.Lock()
	p.recycle(address)
	p.Unlock()
}

// freed follows the free of host or shared memory.
func (p *storagePool) freed() {
	p.Lock()
	p.reclaim(abi.False)
	p.Unlock()
}
