package replay

import (
	"bytes"
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

func (m *machine) buffer(s *pitext.Statement) error {
	at, size := placeOf(s)
	if at == 0 {
		at = m.heap.fresh(size)
	}
	if at == 0 || size > memorySize || at+size > memorySize {
		return errNoRoom(size)
	}
	m.heap.reach(at + size)
	m.names[s.Names[0]] = &binding{value: at, view: at, size: size}
	return nil
}

// access serves a write, an expect or a read.
func (m *machine) access(s *pitext.Statement) (err error) {
	ptr, named := s.Arg("ptr").(pitext.Ref)
	if !named {
		return fmt.Errorf("%v takes a named pointer, not a raw address", s.Verb)
	}
	data, _ := s.Arg("data").(pitext.Data)
	stated, _ := s.Arg("size").(pitext.Number)
	size := uint64(stated)
	if s.Verb != pitext.Read {
		if size, err = m.scope.CheckedSize(data); err != nil {
			return err
		}
	}
	b := m.names[ptr.Name]
	at, err := m.reach(b, ptr, size)
	if err == nil && b.view == 0 && s.Verb != pitext.Write {
		err = m.copyOnDevice(b, at, m.address(ptr), size)
	}
	if err != nil {
		return err
	}
	memory := m.heap.bytes(at, size)
	switch s.Verb {
	case pitext.Read:
		m.show(ptr, memory)
		return nil
	case pitext.Expect:
		return m.compare(ptr, memory, data)
	}
	if err = m.scope.Fill(memory, data); err == nil && b.view == 0 {
		err = m.copyOnDevice(b, m.address(ptr), at, size)
	}
	return err
}

// reach returns where in guest memory a range can be loaded and stored. For device memory that is a stand-in.
func (m *machine) reach(b *binding, ptr pitext.Ref, size uint64) (uint64, error) {
	offset := uint64(ptr.Offset)
	switch {
	case b.value == 0:
		return 0, fail(BadAccess, "%s is null: the call that names it failed", ptr.Name)
	case offset > b.size || size > b.size-offset:
		return 0, fail(BadAccess, "%d bytes at %v lie outside %s, which has %d", size, ptr, ptr.Name, b.size)
	case b.view == 0:
		return m.heap.borrow(size)
	case b.context != 0:
		// A guest may keep using a view whose context it has released, and that gives no answer here.
		if view, result := m.ask(4, spec.USMGetView, b.context, b.value); view != b.view && result == abi.Success {
			return 0, fail(BadAccess, "%s has been freed", ptr.Name)
		}
	}
	return b.view + offset, nil
}

// copyOnDevice copies to or from b on a queue of its own, and waits.
func (m *machine) copyOnDevice(b *binding, dst, src, size uint64) error {
	key := [2]uint64{b.context, b.device}
	if m.copyQueues[key] == 0 {
		queue, result := m.ask(4, spec.QueueCreate, b.context, b.device, 0)
		if result != abi.Success {
			return m.wrongResult(spec.QueueCreate, result, abi.Success)
		}
		m.copyQueues[key] = queue
	}
	if result := m.invoke(spec.USMEnqueueMemcpy, m.copyQueues[key], uint64(abi.True), dst, src, size, 0, 0, 0); result != abi.Success {
		return m.wrongResult(spec.USMEnqueueMemcpy, result, abi.Success)
	}
	return nil
}

// lineBytes is how many bytes one line of a message or of a read shows.
const lineBytes = 32

// show prints memory as lines that could be pasted into the file.
func (m *machine) show(ptr pitext.Ref, memory []byte) {
	for len(memory) > 0 {
		n := min(len(memory), lineBytes)
		m.print(fmt.Sprintf("expect(%v, %v)", ptr, pitext.Data{pitext.Numbers(memory[:n])}))
		memory, ptr.Offset = memory[n:], ptr.Offset+int64(n)
	}
}

func (m *machine) compare(ptr pitext.Ref, got []byte, data pitext.Data) error {
	at, size, err := m.place(data, 0)
	if err != nil {
		return err
	}
	want := m.heap.bytes(at, size)
	if bytes.Equal(got, want) {
		return nil
	}
	first, differing := 0, 0
	for i := len(want) - 1; i >= 0; i-- {
		if got[i] != want[i] {
			first, differing = i, differing+1
		}
	}
	form, start, end := m.elementAt(data, uint64(first))
	end = min(end, start+uint64(max(lineBytes/2, form.Width())))
	spell := func(memory []byte) pitext.Data {
		if form == pitext.Pointer {
			ref, isRef := m.nameOf(pitext.Word(memory[start:end])).(pitext.Ref)
			if !isRef {
				ref.Offset = int64(pitext.Word(memory[start:end]))
			}
			return pitext.Data{{Form: form, Pointers: []pitext.Ref{ref}}}
		}
		return pitext.Data{{Form: form, Bytes: memory[start:end]}}
	}
	ptr.Offset += int64(start)
	return fail(WrongBytes, "%v holds %v, not %v; %d of the %d bytes differ", ptr, spell(got), spell(want), differing, size)
}

// elementAt returns the form in which a byte of data was written, the start of its element and the end of its piece.
func (m *machine) elementAt(data pitext.Data, offset uint64) (form pitext.Form, start, end uint64) {
	for i, piece := range data {
		if start, end = end, end+m.scope.Size(data[i:i+1]); offset >= end {
			continue
		}
		if form = piece.Form; form > pitext.Pointer {
			form = pitext.U8
			if (end-start)%4 == 0 {
				form = pitext.U32
			}
		}
		break
	}
	return form, offset - (offset-start)%uint64(form.Width()), end
}
