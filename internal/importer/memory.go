package importer

import (
	"math/bits"
	"slices"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

type allocation struct {
	name       string
	base, size uint64
	// statement is the index of the line that makes it.
	statement int
	// guessed says that the log shows only its uses, so it grows to fit them.
	guessed, freed bool
	// readAfterLaunch is how much of it a copy reads that a kernel may have written.
	readAfterLaunch uint64
}

// memoryMap finds the allocation at an address in constant time. Each stands in
// the one or two cells that it touches, of a grid whose cells are about its size.
type memoryMap struct {
	cells map[cell][]*allocation
	// scales has a bit for each grid in use.
	scales uint64
	all    []*allocation
	// unplaced are those whose address the log has not shown, oldest first.
	unplaced []*allocation
}

type cell struct {
	scale int
	index uint64
}

func newMemoryMap() memoryMap { return memoryMap{cells: map[cell][]*allocation{}} }

func (a *allocation) holds(at uint64) bool { return at-a.base < max(a.size, 1) }

func (mm *memoryMap) place(a *allocation) {
	scale := min(bits.Len64(a.size), 63)
	mm.scales |= 1 << scale
	for _, at := range []uint64{a.base, a.base + a.size} {
		c := cell{scale, at >> scale}
		// What it overlaps is gone, whether or not the log shows that.
		others := slices.DeleteFunc(mm.cells[c], func(b *allocation) bool { return a.holds(b.base) || b.holds(a.base) })
		mm.cells[c] = append(others, a)
	}
}

// find returns the latest allocation that holds an address. One that is freed counts only at its base.
func (mm *memoryMap) find(at uint64) (found *allocation) {
	for scales := mm.scales; scales != 0; scales &= scales - 1 {
		scale := bits.TrailingZeros64(scales)
		for _, a := range mm.cells[cell{scale, at >> scale}] {
			if a.holds(at) && (!a.freed || at == a.base) && (found == nil || a.statement > found.statement) {
				found = a
			}
		}
	}
	return found
}

// complete gives guessed allocations their sizes, and writes the device memory that the missing kernels would have.
func (mm *memoryMap) complete(statements []pitext.Statement) (all []pitext.Statement) {
	all, next := make([]pitext.Statement, 0, len(statements)), 0
	for _, a := range mm.all {
		if a.guessed {
			statements[a.statement] = statements[a.statement].With("size", pitext.Number(max(a.size, 1)))
		}
		if a.readAfterLaunch > 0 {
			zeros := pitext.Data{{Form: pitext.U8, Bytes: []byte{0}, Repeat: min(a.readAfterLaunch, a.size, pitext.MaxDataSize)}}
			write := pitext.Statement{Verb: pitext.Write, Comment: "guessed"}.With("ptr", pitext.Ref{Name: a.name}).With("data", zeros)
			all, next = append(append(all, statements[next:a.statement+1]...), write), a.statement+1
		}
	}
	return append(all, statements[next:]...)
}

func (m *importer) allocate(verb pitext.Verb) string {
	prefix := map[spec.CallID]string{spec.USMHostAlloc: "host", spec.USMSharedAlloc: "shared", spec.USMDeviceAlloc: "dev"}[spec.CallID(verb)]
	s := m.statement(verb, args{"context": pitext.Ref{Name: m.context(m.address("context"))}, "alignment": pitext.Number(uint32(m.number("alignment")))})
	a := &allocation{name: m.newName(prefix), base: m.c.out, size: m.number("size")}
	a.statement = m.addCall(a.name, s, "")
	if m.memory.all = append(m.memory.all, a); a.base != 0 {
		m.memory.place(a)
	} else if !m.c.failed() {
		m.memory.unplaced = append(m.memory.unplaced, a)
	}
	return ""
}

// pointer names an address of which the call uses extent bytes. isUSM says that it cannot be ordinary memory.
func (m *importer) pointer(name string, extent uint64, isUSM bool) pitext.Value {
	at := m.address(name)
	if at == 0 {
		return pitext.Number(0)
	}
	a := m.memory.find(at)
	// The C library may hand out the address again, so only a free or a call that failed is taken to use freed memory.
	if a != nil && a.freed && !m.c.failed() && m.c.result != "" && m.c.name != spec.USMFree.String() {
		a = nil
	}
	switch unplaced := m.memory.unplaced; {
	case a != nil:
	case name != "src" && len(unplaced) > 0 && extent <= unplaced[0].size:
		m.guess("the log does not show what a call gives, so allocations get the new addresses in order")
		a, m.memory.unplaced = unplaced[0], unplaced[1:]
		a.base = at
		m.memory.place(a)
	default:
		a = &allocation{name: m.newName("mem"), base: at, guessed: true}
		a.statement = m.add(a.name, pitext.Statement{Verb: pitext.Buffer, Comment: "guessed"})
		m.memory.all = append(m.memory.all, a)
	}
	made, end := &m.Program.Statements[a.statement], at-a.base+extent
	if a.guessed {
		if isUSM {
			made.Verb = pitext.Verb(spec.USMSharedAlloc)
		}
		if made.Verb == pitext.Buffer {
			m.guess("an address in no allocation of the log is taken as ordinary memory, zeroed and as large as its uses")
		} else {
			m.guess("the log does not show where USM was allocated, so it is taken as shared and as large as its uses")
		}
		a.size = max(a.size, end)
		m.memory.place(a)
	}
	if name == "src" && m.launched && made.Verb == pitext.Verb(spec.USMDeviceAlloc) {
		m.guess("device memory that is copied out after a launch is zeroed first, in place of the kernel's writes")
		a.readAfterLaunch = max(a.readAfterLaunch, end)
	}
	return pitext.Ref{Name: a.name, Offset: int64((at - a.base) << 1 >> 1)}
}

func (m *importer) free(verb pitext.Verb) string {
	a := m.memory.find(m.address("ptr"))
	if m.address("ptr") != 0 && (a == nil || a.guessed && a.base != m.address("ptr")) {
		return "the log does not show where its memory was allocated"
	}
	context := pitext.Ref{Name: m.context(m.address("context"))}
	if m.addCall("", m.statement(verb, args{"context": context, "ptr": m.pointer("ptr", 0, true)}), ""); a != nil && !m.c.failed() {
		a.freed = true
	}
	return ""
}
