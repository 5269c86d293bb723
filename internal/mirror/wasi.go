package mirror

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// recheckLimit is how much of a buffer that is already dirty is touched again
// before a read, in case the kernel has reclaimed pages. A gap further on only
// makes the read short, and touching it all for each sip from a pipe would be quadratic.
const recheckLimit = 256 << 10

// InstantiateWASI is [wasi_snapshot_preview1.Instantiate], for a guest that may
// pass a view to a read or a write. A system call cannot wait for the fault
// handler and fails with EFAULT instead, so the pages are touched first.
// Others may listen to the calls too.
func (v *Views) InstantiateWASI(ctx context.Context, runtime wazero.Runtime, others ...experimental.FunctionListenerFactory) (api.Closer, error) {
	listeners := experimental.FunctionListenerFactoryFunc(func(function api.FunctionDefinition) experimental.FunctionListener {
		writes := true
		var prepare func(memory api.Memory, params []uint64)
		switch function.Name() {
		case "fd_read", "fd_pread":
			prepare = func(memory api.Memory, params []uint64) { v.touchVectors(memory, params[1], params[2], true) }
		case "fd_write", "fd_pwrite":
			writes = false
			prepare = func(memory api.Memory, params []uint64) { v.touchVectors(memory, params[1], params[2], false) }
		case "random_get":
			prepare = func(_ api.Memory, params []uint64) { v.touch(uint32(params[0]), uint32(params[1]), true) }
		default:
			return nil
		}
		return experimental.FunctionListenerFunc(func(_ context.Context, guest api.Module, _ api.FunctionDefinition, params []uint64, _ experimental.StackIterator) {
			v.systemWrite = v.systemWrite || writes
			if v.pageable > 0 {
				prepare(guest.Memory(), params)
				// The handler may still be mapping chunks that touch skipped as dirty.
				v.awaitHandler()
			}
		})
	})
	all := experimental.MultiFunctionListenerFactory(append(others, listeners)...)
	return wasi_snapshot_preview1.Instantiate(experimental.WithFunctionListenerFactory(ctx, all), runtime)
}

// TakeSystemWrite reports whether a system call may have written to guest memory since it was last called.
func (v *Views) TakeSystemWrite() (may bool) {
	may, v.systemWrite = v.systemWrite, false
	return may
}

// touchVectors touches the buffers of a list of iovecs. WASI refuses a bad list itself.
func (v *Views) touchVectors(memory api.Memory, list, count uint64, write bool) {
	const iovecSize = 8
	vectors, _ := memory.Read(uint32(list), uint32(count)*iovecSize)
	for ; len(vectors) > 0; vectors = vectors[iovecSize:] {
		v.touch(binary.LittleEndian.Uint32(vectors), binary.LittleEndian.Uint32(vectors[4:]), write)
	}
}

// touch faults in the paged parts of a range of guest memory, and changes no byte.
func (v *Views) touch(address, size uint32, write bool) {
	start, end := uint64(address), min(uint64(address)+uint64(size), guestSize)
	for at := start &^ (pageSize - 1); at < end; {
		chunk := at / chunkSize
		first := uint64(v.table.owner[chunk].Load())
		isPaged := chunk < chunksOf(first*chunkSize, v.table.records[first].size.Load()).end
		if !isPaged || write && at > start+recheckLimit && v.table.dirty.has(chunk) {
			at = (chunk + 1) * chunkSize
			continue
		}
		if word := (*atomic.Uint32)(unsafe.Pointer(&v.guest[at])); write {
			word.Add(0)
		} else {
			word.Load()
		}
		at += pageSize
	}
}
