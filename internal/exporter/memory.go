package exporter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

type memoryKind int

const (
	guestMemory memoryKind = iota
	hostMemory
	sharedMemory
	deviceMemory
)

type memory struct {
	name string
	kind memoryKind
	size uint64
	// at is where in the guest a region of buffers starts.
	at uint64
}

// bufferRegions gives buffers that overlap one region of memory between them.
func bufferRegions(p *pitext.Program) map[*pitext.Statement]*memory {
	var placed []*pitext.Statement
	for i := range p.Statements {
		if s := &p.Statements[i]; s.Verb == pitext.Buffer && numberOf(s, "at") != 0 {
			placed = append(placed, s)
		}
	}
	slices.SortStableFunc(placed, func(a, b *pitext.Statement) int { return cmp.Compare(numberOf(a, "at"), numberOf(b, "at")) })
	regions := map[*pitext.Statement]*memory{}
	region := &memory{}
	for _, s := range placed {
		at := numberOf(s, "at")
		if at >= region.at+region.size {
			region = &memory{at: at}
		}
		region.size, regions[s] = max(region.size, at-region.at+numberOf(s, "size")), region
	}
	return regions
}

func (e *exporter) buffer(s *pitext.Statement) {
	m := &memory{name: e.identifier("mem"), size: e.number("size")}
	e.declare("Ptr " + m.name)
	e.define(m)
	region := e.regions[s]
	switch {
	case region == nil || region.name == "" && region.at == e.number("at") && region.size == m.size:
		if e.dialect.allocate(m, 0); region != nil {
			region.name = m.name
		}
		return
	case region.name == "":
		region.name = e.fresh("region")
		e.declare("Ptr " + region.name)
		e.dialect.allocate(region, 0)
	}
	e.printf("%s = %s + %d;", m.name, region.name, e.number("at")-region.at)
}

func (e *exporter) allocate(call spec.CallID) {
	e.useDevice()
	m := &memory{name: e.identifier("mem"), kind: deviceMemory, size: e.number("size")}
	switch call {
	case spec.USMHostAlloc:
		m.kind = hostMemory
	case spec.USMSharedAlloc:
		m.kind = sharedMemory
	case spec.USMPitchedAlloc:
		// Later lines have the pitch as a number, so it must be the same one.
		const rowAlignment = 512
		pitch, stated := e.statement.Expected("pitch").(pitext.Number)
		if !stated {
			pitch = pitext.Number(e.number("width")+rowAlignment-1) &^ (rowAlignment - 1)
		}
		m.size = uint64(pitch) * e.number("height")
	}
	e.dialect.allocate(m, e.number("alignment"))
	e.declare("Ptr " + m.name)
	e.define(m)
}

// free waits first: PI keeps the memory for earlier commands, and neither language promises that.
func (e *exporter) free() {
	ptr := e.statement.Get("ptr")
	if ref, named := ptr.(pitext.Ref); !named || e.objects[ref.Name] == nil || e.fails() {
		return
	}
	m := e.memory(ptr)
	if m.kind == guestMemory {
		refuse("a buffer cannot be freed")
	}
	if e.held > 0 {
		e.note("the free is left out, since earlier commands wait for a user event")
		return
	}
	e.finishAll()
	e.dialect.free(e.pointer(ptr), m.kind)
}

func (e *exporter) memory(v pitext.Value) *memory { return object[*memory](e, v) }

// pointer returns an expression of the type Ptr.
func (e *exporter) pointer(v pitext.Value) string {
	ref, named := v.(pitext.Ref)
	switch raw, _ := v.(pitext.Number); {
	case !named:
		return fmt.Sprintf("(Ptr)%#xULL", uint64(raw))
	case ref.Name == "":
		return e.pointer(pitext.Number(ref.Offset))
	case ref.Offset == 0:
		return e.memory(v).name
	}
	return fmt.Sprintf("(%s %+d)", e.memory(v).name, ref.Offset)
}

func (e *exporter) lowerAccess(s *pitext.Statement) {
	data, _ := s.Get("data").(pitext.Data)
	switch s.Verb {
	case pitext.Buffer:
		e.buffer(s)
		return
	case pitext.Define:
		e.scope.Define(s)
		return
	}
	m, size := e.memory(s.Get("ptr")), max(e.scope.Size(data), e.number("size"))
	if offset := uint64(s.Get("ptr").(pitext.Ref).Offset); offset > m.size || size > m.size-offset {
		refuse("it lies outside %s", s.Get("ptr").(pitext.Ref).Name)
	}
	ptr, where := e.pointer(s.Get("ptr")), "host"
	if m.kind == deviceMemory {
		where = "device"
	}
	switch s.Verb {
	case pitext.Write:
		e.printf("write_%s(%s, %s);", where, ptr, e.bytes(data))
	case pitext.Expect:
		e.printf("expect(%d, read_%s(%s, %d), %s);", e.line, where, ptr, size, e.bytes(data))
	default:
		e.printf("show(%d, read_%s(%s, %d));", e.line, where, ptr, size)
	}
}
