//go:build wasip1

package main

import (
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/guests/go/pi"
)

// buffer is memory of any kind.
type buffer struct{ bytes pi.Slice[byte] }

func (b buffer) Close() error {
	if b.ptr() < abi.FirstUSMPtr {
		return nil
	}
	return b.bytes.Close()
}

func (b buffer) ptr() abi.USMPtr { return b.bytes.Ptr() }

func (b buffer) part(at, size uint32) pi.Slice[byte] { return b.bytes.Slice(int(at), int(at+size)) }

// view is nil for device memory.
func (b buffer) view() []byte { return b.bytes.View() }

func (b buffer) words() []uint32 {
	view := b.view()
	return unsafe.Slice((*uint32)(unsafe.Pointer(&view[0])), len(view)/4)
}

var memTypes = [...]abi.MemType{job.Device: abi.MemDevice, job.Host: abi.MemHost, job.Shared: abi.MemShared}

func (w *worker) allocate(kind job.Memory, size uint32) buffer {
	if kind == job.Heap {
		return buffer{pi.Guest(make([]byte, size))}
	}
	return buffer{bytes: must(pi.Alloc[byte](w.Context, w.Device, memTypes[kind], int(size)))}
}

// newBuffer makes a padded buffer that is full of the data from an index.
func (w *worker) newBuffer(kind job.Memory, size, index uint32) buffer {
	b := w.allocate(kind, job.Padded(size))
	w.reset(b, index)
	return b
}

func (w *worker) reset(b buffer, index uint32) {
	if view := b.view(); view != nil {
		job.Generate(view, index)
		return
	}
	data := job.Data(index)
	for at, end := 0, b.bytes.Len(); at < end; at += len(data) {
		size := min(len(data), end-at)
		must(pi.Copy(w.Queue.WithoutEvents(), b.bytes.Slice(at, at+size), pi.Guest(data[:size])))
	}
	check(w.Queue.Finish())
}

func (w *worker) absorbFrom(b buffer, at int) {
	if view := b.view(); view != nil {
		w.digest.Bytes(view[at:])
		return
	}
	for end := b.bytes.Len(); at < end; at += job.Window {
		window := w.window[:min(job.Window, end-at)]
		check(pi.Read(w.Queue, window, b.bytes.Slice(at, at+len(window))))
		w.digest.Bytes(window)
	}
}

func (w *worker) absorb(b buffer) { w.absorbFrom(b, 0) }

func (w *worker) absorbRound(round uint32, b buffer) {
	w.absorbFrom(b, int(w.CheckedFrom(round, uint32(b.bytes.Len()))))
}
