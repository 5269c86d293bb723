//go:build wasip1

package guest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pihost/pihost/guests/go/pi"
)

// cell is a run of memory, what it should hold once all commands have run, and
// the commands that a later one may have to wait for.
type cell struct {
	memory  pi.Slice[uint32]
	want    []uint32
	written pi.Event
	readers []pi.Event
}

// randomProgram enqueues commands that wait for just what their data needs.
type randomProgram struct {
	*rand.Rand
	queues      []pi.Queue
	cells       []*cell
	gates       []pi.Event
	affine, add pi.Kernel
}

const cellWords = 48

func newRandomProgram(seed uint64, queues []pi.Queue) *randomProgram {
	p := &randomProgram{Rand: rand.New(rand.NewPCG(seed, 0)), queues: queues, affine: kernel("affine"), add: kernel("add")}
	for _, k := range allKinds {
		// Neighbours in one allocation are what a backend might wrongly merge.
		all := holding(k, ramp[uint32](3*cellWords, 1, 7))
		for i := 0; i < all.Len(); i += cellWords {
			memory := all.Slice(i, i+cellWords)
			p.cells = append(p.cells, &cell{memory: memory, want: read(memory)})
		}
	}
	return p
}

// step enqueues one command. Guest memory, in the first three cells, suits only copies.
func (p *randomProgram) step(q pi.Queue, operation int) {
	cells := p.cells
	if operation != 0 {
		cells = cells[3:]
	}
	order := p.Perm(len(cells))
	dst, src := cells[order[0]], cells[order[1]]
	after := slices.DeleteFunc(append([]pi.Event{dst.written, src.written}, dst.readers...), func(e pi.Event) bool { return e == 0 })
	if p.IntN(200) == 0 {
		p.gates = append(p.gates, gate())
		after = append(after, p.gates[len(p.gates)-1])
	}
	n, value := 1+p.IntN(cellWords), p.Uint32()
	at, from := p.IntN(cellWords-n+1), p.IntN(cellWords-n+1)
	to, want := dst.memory.Slice(at, at+n), dst.want[at:at+n]

	var event pi.Event
	switch operation {
	case 0:
		event = own(pi.Copy(q, to, src.memory.Slice(from, from+n), after...))
		copy(want, src.want[from:])
	case 1:
		event = own(pi.Fill(q, to, value, after...))
		copy(want, repeat(n, value))
	case 2:
		check(p.affine.SetArgs(to, uint32(3), value))
		event = launch(q, p.affine, n, after...)
		for i := range want {
			want[i] = 3*want[i] + value
		}
	case 3:
		check(p.add.SetArgs(to, src.memory.At(from), to))
		event = launch(q, p.add, n, after...)
		for i := range want {
			want[i] += src.want[from+i]
		}
	}
	dst.written, dst.readers = event, nil
	src.readers = append(src.readers, event)
}

func (p *randomProgram) verify() {
	for _, pending := range p.gates {
		check(pending.Complete())
	}
	p.gates = nil
	for _, i := range p.Perm(len(p.cells)) {
		c := p.cells[i]
		if c.written != 0 {
			check(c.written.Wait())
		}
		equal(read(c.memory), c.want)
	}
}

// Commands come in runs of one kind on one queue, which a backend may batch.
func TestRandomPrograms(test *testing.T) {
	begin(test)
	for seed := range uint64(4) {
		sub(fmt.Sprint("seed", seed), func() {
			queues := []pi.Queue{newQueue(0), newQueue(outOfOrder), newQueue(0)}
			p := newRandomProgram(seed, [][]pi.Queue{queues[:1], queues[1:2], queues, queues}[seed])
			for range 3 {
				for range 12 {
					q, operation := p.queues[p.IntN(len(p.queues))], p.IntN(4)
					for range 1 + p.IntN(40) {
						p.step(q, operation)
					}
				}
				p.verify()
			}
		})
	}
}
