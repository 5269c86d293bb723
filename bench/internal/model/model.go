// Package model computes on the CPU what each job must answer.
package model

import (
	"unsafe"

	"github.com/pihost/pihost/bench/internal/job"
)

type model struct {
	job.Job
	digest job.Digest
}

var workloads = map[string]func(*model){
	"launch": (*model).launch, "replay": (*model).replay, "copy": (*model).copy, "fill": (*model).fill,
	"alloc": (*model).alloc, "query": (*model).query, "global": (*model).global, "share": (*model).share,
	"cg": (*model).cg, "stencil": (*model).stencil, "pipeline": (*model).pipeline,
}

// Digest gives the digest of a job's right results.
func Digest(j job.Job) job.Digest {
	m := model{Job: j}
	workloads[j.Workload](&m)
	return m.digest
}

func buffer(size, index uint32) []byte {
	bytes := make([]byte, job.Padded(size))
	job.Generate(bytes, index)
	return bytes
}

func as[T uint32 | float32](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/4)
}

func (m *model) absorbRound(round uint32, bytes []byte) {
	m.digest.Bytes(bytes[m.CheckedFrom(round, uint32(len(bytes))):])
}

// affine is what a step kernel, or a run of them, does to each word.
type affine struct{ factor, offset uint32 }

var identity = affine{1, 0}

func step(arg uint32) affine { return affine{3, arg} }

func (f affine) then(g affine) affine {
	return affine{f.factor * g.factor, f.offset*g.factor + g.offset}
}

func (f affine) apply(words []uint32) {
	for i, word := range words {
		words[i] = word*f.factor + f.offset
	}
}

func (m *model) launch() {
	bands := []affine{identity}
	switch m.Mode {
	case "mixed":
		bands = make([]affine, 4)
	case "spread":
		bands = make([]affine, m.Count)
	}
	for i := range bands {
		bands[i] = identity
	}
	for i := range m.Rounds * m.Count {
		arg := 1 + i
		f, reached := step(arg), bands
		switch m.Mode {
		case "mixed":
			kernel, count, factor := job.Mix(arg)
			f.factor, reached = [...]uint32{3, 1<<32 - 5, factor}[kernel], bands[:count]
		case "spread":
			reached = bands[i%m.Count:][:1]
		case "loop":
			f = identity
			for range m.Param {
				f = f.then(affine{1664525, arg})
			}
		}
		for band := range reached {
			reached[band] = reached[band].then(f)
		}
	}
	data := buffer(4*m.Size*uint32(len(bands)), 0)
	for band, f := range bands {
		f.apply(as[uint32](data)[uint32(band)*m.Size:][:m.Size])
	}
	m.digest.Bytes(data)
}

func (m *model) replay() {
	f := identity
	for i := range m.Rounds * m.Count * m.Param {
		f = f.then(step(1 + i%m.Param))
	}
	data := buffer(4*m.Size, 0)
	f.apply(as[uint32](data)[:m.Size])
	m.digest.Bytes(data)
}

func (m *model) copy() {
	size := m.Count * m.Size
	to := buffer(size, 2)
	pitch, width := size, size
	if m.Mode == "rows" {
		pitch, width = m.Param, m.Param-job.RowGap
	}
	for round := range m.Rounds {
		for at := uint32(0); at < size; at += pitch {
			job.Generate(to[at:][:width], 1+(job.CopyShift*round+at)/4)
		}
		m.absorbRound(round, to)
	}
}

func (m *model) fill() {
	places := m.Places()
	data := buffer(places*m.Size, 0)
	for round := range m.Rounds {
		for i := m.Count - places; i < m.Count; i++ {
			place := data[i%places*m.Size:][:m.Size]
			for done := copy(place, job.Data(1 + round + i)[:m.Param]); done < len(place); {
				done += copy(place[done:], place[:done])
			}
		}
		m.absorbRound(round, data)
	}
}

func (m *model) alloc() {
	var sizes [job.LiveAllocs]uint32
	for i := range sizes {
		sizes[i] = m.Size
	}
	for i := range m.Rounds * m.Count {
		place, size := m.Allocation(i)
		sizes[place] = size
	}
	for i, size := range sizes {
		m.digest.Bytes(buffer(size, uint32(i))[:size])
	}
}

func (m *model) query() {
	const complete, largestGroup = 1, 1024
	for i := range m.Rounds * m.Count {
		switch m.Mode {
		case "pointer":
			m.digest.Word(uint64(i % m.Count % m.Size))
		case "event":
			m.digest.Word(complete)
		default:
			m.digest.Word(largestGroup)
		}
	}
}

func (m *model) global() {
	data := buffer(m.Size, 0)
	for round := range m.Rounds {
		for i := range m.Count {
			copy(data[:m.Size], job.Data(1+round+i))
			m.digest.Word(uint64(as[uint32](data)[0]))
		}
		m.digest.Bytes(data)
	}
}

func (m *model) share() {
	data := buffer(4*m.Size, 0)
	words := as[uint32](data)[:m.Size]
	for i := range m.Rounds * m.Count {
		arg := 1 + i%m.Count
		for at := uint32(0); at < m.Size; at += m.Param {
			words[at] ^= arg
		}
		step(arg).apply(words)
		for at := uint32(0); at < m.Size; at += m.Param {
			m.digest.Word(uint64(words[at]))
		}
	}
	m.digest.Bytes(data)
}
