package replay

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// What a query or a listing has room for, unless the line says otherwise.
const (
	defaultAnswerSize = 1 << 20
	defaultEntries    = 256
)

// frame is a call's wasm arguments.
type frame struct {
	call *spec.Call
	args [16]uint64
}

func (f *frame) get(name string) uint64 {
	if i := f.call.Param(name); i >= 0 {
		return f.args[i]
	}
	return 0
}

// derive sets a parameter that follows from others, unless the line sets it.
func (f *frame) derive(s *pitext.Statement, name string, value uint64) {
	if i := f.call.Param(name); i >= 0 && s.Arg(name) == nil {
		f.args[i] = value
	}
}

func (m *machine) call(s *pitext.Statement) error {
	id, _ := s.Verb.Call()
	f := &m.frame
	*f = frame{call: &spec.Calls[id]}
	if err := m.layOut(s); err != nil {
		return err
	}
	storage := m.provideStorage()
	for {
		result := m.invoke(id, f.args[:len(f.call.Params)]...)
		if result != abi.Success {
			m.heap.giveBack(storage)
		}
		if result != s.Result && !s.AnyResult {
			return m.wrongResult(id, result, s.Result)
		}
		m.bind(s, result == abi.Success)
		if id == spec.USMFree {
			m.reclaim(false)
		}
		if result != abi.Success && s.AnyResult {
			return nil
		}
		if err := m.checkOutputs(s); err == nil || !s.Until || !m.mayChange(id) {
			return err
		}
	}
}

// mayChange reports whether the query just made could give another answer later.
func (m *machine) mayChange(id spec.CallID) bool {
	key, value := m.frame.get("key"), int32(m.heap.load(m.frame.get("value"), 4))
	return id == spec.EventGetInfo && key == uint64(abi.EventInfoCommandExecutionStatus) && value > 0 ||
		id == spec.QueueGetInfo && key == uint64(abi.QueueInfoEmpty) && value == 0
}

func (m *machine) wrongResult(id spec.CallID, got, want abi.Result) error {
	if got == abi.Success {
		return fail(WrongResult, "%v succeeded, and should give %s (%d)", id, pitext.ResultName(want), want)
	}
	_ = m.invoke(spec.PluginGetLastError, m.heap.answer, answerSize) // it returns got again
	message, _, _ := bytes.Cut(m.heap.bytes(m.heap.answer, answerSize), []byte{0})
	why := strings.TrimPrefix(string(message), id.String()+": ")
	return fail(WrongResult, "%v gave %s (%d), not %s: %s", id, pitext.ResultName(got), got, pitext.ResultName(want), why)
}

// layOut fills in the frame: first the inputs, then the outputs, whose lengths may follow from them.
func (m *machine) layOut(s *pitext.Statement) (err error) {
	f, params := &m.frame, s.Verb.Params()
	for i := range params {
		p := &params[i]
		value := s.Get(p.Name)
		if p.Index < 0 || p.Mode == spec.Out || value == nil {
			continue
		}
		var length uint64
		if f.args[p.Index], length, err = m.input(p, value); err != nil {
			return err
		}
		if p.Count != "" && f.args[p.Index] != 0 {
			if err := m.setLength(s, p, length); err != nil {
				return err
			}
		}
	}
	if err := m.deriveLengths(s); err != nil {
		return err
	}
	for i := range params {
		if p := &params[i]; p.Mode == spec.Out && wanted(s, p) {
			if f.args[p.Index], err = m.output(s, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// setLength makes sure that the host reads no further than what the line gave.
func (m *machine) setLength(s *pitext.Statement, list *pitext.Param, length uint64) error {
	stated, isStated := s.Arg(list.Count).(pitext.Number)
	switch earlier := m.frame.get(list.Count); {
	case isStated && uint64(stated) > length && list.Count != "work_dim":
		return fmt.Errorf("%s is %d, and %s has only %d: leave %[1]s out", list.Count, stated, list.Name, length)
	case !isStated && earlier != 0 && earlier != length:
		return fmt.Errorf("%s has a length of %d, and the list before it %d: make them the same", list.Name, length, earlier)
	}
	m.frame.derive(s, list.Count, length)
	return nil
}

// deriveLengths gives the size of each of a program's images.
func (m *machine) deriveLengths(s *pitext.Statement) error {
	images, isList := s.Arg("binaries").(pitext.List)
	if !isList || s.Verb != pitext.Verb(spec.ProgramCreateWithBinary) {
		return nil
	}
	at, err := m.heap.borrow(8 * uint64(len(images)))
	for i := 0; i < len(images) && err == nil; i++ {
		m.heap.store(at+8*uint64(i), 8, m.scope.Size(images[i].(pitext.Data)))
	}
	m.frame.derive(s, "lengths", at)
	return err
}

// input returns the wasm value for an argument, with its length if it is a list or data.
func (m *machine) input(p *pitext.Param, value pitext.Value) (arg, length uint64, err error) {
	list, isList := value.(pitext.List)
	if !isList && p.Mode == spec.In && p.Shape == pitext.IsPointer {
		list, isList = pitext.List{value}, true
	}
	if !isList {
		return m.element(p, value)
	}
	if len(list) == 0 {
		return 0, 0, nil
	}
	width := uint64(p.Type.Size)
	if arg, err = m.zeroed(uint64(len(list)+2) * width); err != nil { // the rest ends a property list
		return 0, 0, err
	}
	for i, item := range list {
		word, _, err := m.element(p, item)
		if err != nil {
			return 0, 0, err
		}
		m.heap.store(arg+uint64(i)*width, p.Type.Size, word)
	}
	return arg, uint64(len(list)), nil
}

func (m *machine) zeroed(size uint64) (uint64, error) {
	at, err := m.heap.borrow(size)
	if err == nil {
		clear(m.heap.bytes(at, size))
	}
	return at, err
}

func (m *machine) element(p *pitext.Param, value pitext.Value) (word, length uint64, err error) {
	switch value := value.(type) {
	case pitext.Number:
		return uint64(value), 0, nil
	case pitext.Ref:
		return m.address(value), 0, nil
	}
	// The padding ends a string, and completes a structure.
	const padding = 16
	word, length, err = m.place(value.(pitext.Data), padding)
	if err == nil && p.Type.C == "pi_device_binary" {
		target := word
		word, err = m.zeroed(padding)
		m.heap.store(word+abi.DeviceBinaryTargetOffset, 4, target)
	}
	return word, length, err
}

// place puts data in memory that lasts for the statement, with zeros after it.
func (m *machine) place(data pitext.Data, padding uint64) (at, size uint64, err error) {
	if size, err = m.scope.CheckedSize(data); err == nil {
		at, err = m.heap.borrow(size + padding)
	}
	if err != nil {
		return 0, 0, err
	}
	clear(m.heap.bytes(at+size, padding))
	return at, size, m.scope.Fill(m.heap.bytes(at, size), data)
}

// wanted reports whether the call gets a place for an output. An event costs something, so it must be asked for.
func wanted(s *pitext.Statement, p *pitext.Param) bool {
	if s.Arg(p.Name) != nil {
		return false
	}
	if p.Optional && p.Shape == pitext.IsHandle && len(s.Names) == 0 {
		return s.Expected(p.Name) != nil
	}
	return true
}

func (m *machine) output(s *pitext.Statement, p *pitext.Param) (uint64, error) {
	count := uint64(1)
	switch f := &m.frame; {
	case p.Type.Class == spec.Byte:
		f.derive(s, p.Count, defaultAnswerSize)
		return m.heap.borrow(f.get(p.Count))
	case p.Shape == pitext.IsHandle && p.Many:
		f.derive(s, p.Count, max(defaultEntries, uint64(len(s.Names))))
		fallthrough
	case p.Many:
		count = f.get(p.Count)
	}
	return m.zeroed(count * uint64(p.Type.Size))
}

// provideStorage gives a host or shared allocation its guest memory, as an SDK does.
func (m *machine) provideStorage() (storage uint64) {
	f := &m.frame
	i := f.call.Param("storage")
	if i < 0 {
		return 0
	}
	m.reclaim(false)
	size, _ := m.ask(8, spec.USMStorageSize, f.get("size"), f.get("alignment"))
	for size != 0 {
		if storage = m.heap.take(size); storage != 0 {
			f.args[i], f.args[f.call.Param("storage_size")] = storage, size
			break
		}
		if !m.reclaim(true) {
			break
		}
	}
	return storage
}

// reclaim takes back the storage of allocations that have retired, and says whether there was any.
func (m *machine) reclaim(wait bool) (found bool) {
	var waits uint64
	if wait {
		waits = 1
	}
	for ; ; found, waits = true, 0 {
		storage, _ := m.ask(4, spec.USMReclaim, waits)
		if storage == 0 {
			return found
		}
		m.heap.giveBack(storage)
	}
}
