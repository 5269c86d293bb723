package model

import (
	"math"
	"slices"

	"github.com/pihost/pihost/bench/internal/job"
)

// Products are converted to float32 so that Go does not fuse them with a sum, as the kernels do not.

// groupSums adds each group's share of partial sums in the order that the kernels use.
func groupSums(partial []float32) (sums []float32) {
	for part := range slices.Chunk(partial, job.Group) {
		for half := job.Group / 2; half > 0; half /= 2 {
			for i := range half {
				part[i] += part[i+half]
			}
		}
		sums = append(sums, part[0])
	}
	return sums
}

func dot(a, b []float32) float32 {
	items := job.Group * min((len(a)+job.Group-1)/job.Group, job.MaxDotGroups)
	partial := make([]float32, items)
	for start := 0; start < len(a); start += items {
		for i := range min(items, len(a)-start) {
			partial[i] += float32(a[start+i] * b[start+i])
		}
	}
	total := make([]float32, job.Group)
	for i, sum := range groupSums(partial) {
		total[i%job.Group] += sum
	}
	return groupSums(total)[0]
}

func laplace(q, p []float32, width int) {
	zeros := make([]float32, width)
	for start := 0; start < len(p); start += width {
		above, row, below := zeros, p[start:][:width], zeros
		if start > 0 {
			above = p[start-width:]
		}
		if start+width < len(p) {
			below = p[start+width:]
		}
		for x, centre := range row {
			var left, right float32
			if x > 0 {
				left = row[x-1]
			}
			if x+1 < width {
				right = row[x+1]
			}
			q[start+x] = float32(centre*4) - ((left + right) + (above[x] + below[x]))
		}
	}
}

func (m *model) cg() {
	n := m.Size * m.Size
	solution := buffer(4*n, 1)
	x, r := as[float32](solution)[:n], as[float32](buffer(4*n, 0))[:n]
	p, q := slices.Clone(r), make([]float32, n)
	clear(x)
	var residuals []float32
	rr := dot(r, r)
	for iteration := range m.Count {
		laplace(q, p, int(m.Size))
		alpha := rr / dot(p, q)
		for i := range x {
			x[i] += float32(alpha * p[i])
			r[i] -= float32(alpha * q[i])
		}
		old := rr
		rr = dot(r, r)
		beta := rr / old
		for i := range p {
			p[i] = r[i] + float32(beta*p[i])
		}
		if (iteration+1)%job.CheckEvery == 0 {
			residuals = append(residuals, rr)
		}
	}
	for round := range m.Rounds {
		for _, residual := range residuals {
			m.digest.Word(uint64(math.Float32bits(residual)))
		}
		m.absorbRound(round, solution)
	}
}

// stencil smooths the grid whole, so the halves match it only if their halos were right.
func (m *model) stencil() {
	width, n := m.Size, m.Size*(m.Size/2)
	cells := as[float32](buffer(4*(2*n+2*width), 0))
	next := slices.Clone(cells)
	for range m.Count {
		for start := width; start < 2*n+width; start += width {
			above, row, below := cells[start-width:], cells[start:], cells[start+width:]
			for x := range width {
				next[start+x] = ((row[max(x, 1)-1] + row[min(x+1, width-1)]) + (above[x] + below[x])) * 0.25
			}
		}
		cells, next = next, cells
	}
	var halves [2][]byte
	for half := range uint32(2) {
		halves[half] = buffer(4*(n+2*width), half*n)
		copy(as[float32](halves[half]), cells[half*n:][:n+2*width])
	}
	for round := range m.Rounds {
		m.absorbRound(round, halves[0])
		m.absorbRound(round, halves[1])
	}
}

func (m *model) pipeline() {
	source, total := as[uint32](buffer(4*m.Size+job.ChunkStride*m.Count, 1)), buffer(4*m.Size, 0)
	words := as[uint32](total)
	for chunk := range m.Count {
		for i, word := range source[chunk*job.ChunkStride/4:][:m.Size] {
			words[i] = words[i]*3 + word
		}
	}
	for round := range m.Rounds {
		m.absorbRound(round, total)
	}
}
