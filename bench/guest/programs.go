//go:build wasip1

package main

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/guests/go/pi"
)

func (w *worker) cg() {
	n := w.Size * w.Size
	size, groups := 4*n, min((n+job.Group-1)/job.Group, job.MaxDotGroups)
	q := w.newQueue(0)
	laplace, advance, redirect := w.kernel("laplace"), w.kernel("advance"), w.kernel("redirect")
	dot, total := w.kernel("dot"), w.kernel("total")
	b, x := w.newBuffer(job.Device, size, 0), w.newBuffer(job.Device, size, 1)
	r, p, ap := w.allocate(job.Device, size), w.allocate(job.Device, size), w.allocate(job.Device, size)
	sums, scalars := w.allocate(job.Device, 4*job.MaxDotGroups), w.allocate(job.Device, 12)
	residual := w.allocate(job.Heap, 4)
	pap, rr := scalars.ptr(), [2]pi.Slice[byte]{scalars.part(4, 4), scalars.part(8, 4)}
	dotProduct := func(result abi.USMPtr, a, b buffer) {
		w.hold(launch(q, bind(dot, pointers{sums.ptr(), a.ptr(), b.ptr()}, n), groups*job.Group, 0))
		w.hold(launch(q, bind(total, pointers{result, sums.ptr()}, groups), job.Group, 0))
	}
	for round := range w.Rounds {
		w.startRound()
		w.hold(fill(q, x.ptr(), size, make([]byte, 4)))
		w.hold(pi.Copy(q, r.bytes, b.part(0, size)))
		w.hold(pi.Copy(q, p.bytes, b.part(0, size)))
		dotProduct(rr[0].Ptr(), r, r)
		for i := range w.Count {
			oldRR, newRR := rr[i%2], rr[(i+1)%2]
			w.hold(launch(q, bind(laplace, pointers{ap.ptr(), p.ptr()}, w.Size, n), n, 0))
			dotProduct(pap, p, ap)
			w.hold(launch(q, bind(advance, pointers{x.ptr(), r.ptr(), p.ptr(), ap.ptr(), oldRR.Ptr(), pap}, n), n, 0))
			dotProduct(newRR.Ptr(), r, r)
			w.hold(launch(q, bind(redirect, pointers{p.ptr(), r.ptr(), newRR.Ptr(), oldRR.Ptr()}, n), n, 0))
			if (i+1)%job.CheckEvery == 0 {
				w.hold(blockingCopy(q, residual.bytes, newRR))
				w.digest.Word(uint64(residual.words()[0]))
			}
		}
		w.endRound(q)
		w.absorbRound(round, x)
	}
	closeAll(b, x, r, p, ap, sums, scalars)
	closeAll(laplace, advance, redirect, dot, total)
	closeAll(q)
}

func (w *worker) stencil() {
	width, height := w.Size, w.Size/2
	n, row := width*height, 4*width
	queues, smooth := [2]pi.Queue{w.newQueue(0), w.newQueue(0)}, w.kernel("smooth")
	var cells [2][2]buffer // by half, then by step
	for i := range uint32(4) {
		cells[i/2][i%2] = w.newBuffer(job.Device, row*(height+2), i/2*n)
	}
	border, halo := [2]uint32{row * height, row}, [2]uint32{row * (height + 1), 0}
	for round := range w.Rounds {
		for half := uint32(0); half < 2 && round > 0; half++ {
			w.reset(cells[half][0], half*n)
		}
		var sent [2]pi.Event
		w.startRound()
		for step := range w.Count {
			now, next := step%2, 1-step%2
			for half, q := range queues {
				w.hold(launch(q, bind(smooth, pointers{cells[half][next].ptr(), cells[half][now].ptr()}, width, n), n, sent[1-half]))
			}
			for half, q := range queues {
				sent[half] = w.hold(pi.Copy(q, cells[1-half][next].part(halo[1-half], row), cells[half][next].part(border[half], row)))
			}
		}
		check(queues[0].Finish())
		w.endRound(queues[1])
		for _, half := range cells {
			w.absorbRound(round, half[w.Count%2])
		}
	}
	closeAll(cells[0][0], cells[0][1], cells[1][0], cells[1][1])
	closeAll(smooth)
	closeAll(queues[:]...)
}

func (w *worker) pipeline() {
	size := 4 * w.Size
	uploads, work, fold := w.newQueue(0), w.newQueue(0), w.kernel("fold")
	source, total := w.newBuffer(job.Heap, size+job.ChunkStride*w.Count, 1), w.newBuffer(job.Device, size, 0)
	staging := [2]buffer{w.allocate(job.Host, size), w.allocate(job.Host, size)}
	chunks := [2]buffer{w.allocate(job.Device, size), w.allocate(job.Device, size)}
	for round := range w.Rounds {
		if round > 0 {
			w.reset(total, 0)
		}
		var uploaded, folded [2]pi.Event
		w.startRound()
		for i := range w.Count {
			slot := i % 2
			if uploaded[slot] != 0 {
				check(uploaded[slot].Wait())
			}
			copy(staging[slot].view(), source.view()[job.ChunkStride*i:])
			uploaded[slot] = w.hold(pi.Copy(uploads, chunks[slot].bytes, staging[slot].bytes, optional(&[1]pi.Event{folded[slot]})...))
			folded[slot] = w.hold(launch(work, bind(fold, pointers{total.ptr(), chunks[slot].ptr()}, w.Size), w.Size, uploaded[slot]))
		}
		w.endRound(work)
		w.absorbRound(round, total)
	}
	closeAll(total, staging[0], staging[1], chunks[0], chunks[1])
	closeAll(fold)
	closeAll(uploads, work)
}
