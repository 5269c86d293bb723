package record

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// Past these, the host refuses the call.
const (
	maxList = 1 << 20
	maxText = 64 << 10
)

// describe turns a call's wasm arguments into its statement. Unless it is to be
// exact, it leaves out the room for answers, since another machine's may need more.
func (r *Recorder) describe(c *call, exact bool) {
	s := &c.statement
	*s = pitext.Statement{Verb: pitext.Verb(c.id), Args: s.Args[:0], Names: s.Names[:0], Comment: r.note}
	c.unreadable = false
	if exact && c.arg("result") != 0 && c.Wrapped {
		c.unreadable = r.hasBadStorage(c)
	}
	params := s.Verb.Params()
	for i := range params {
		p := &params[i]
		if p.Index < 0 || p.Name == "user_data" {
			continue
		}
		var value pitext.Value
		switch arg := c.args[p.Index]; {
		case p.Mode == spec.Out:
			if arg == 0 && exact && (!p.Optional || p.Shape != pitext.IsHandle) {
				value = pitext.Number(0)
			} else if arg != 0 && p == s.Verb.Named() {
				r.proposeName(c, p, exact)
			}
			_, inside := r.bytes(arg, max(c.arg(p.Count), 1)*uint64(p.Type.Size))
			c.unreadable = c.unreadable || !inside && arg != 0
		case p.Required || p.Default != nil:
			if value = r.input(c, p, arg); isDefault(value, p.Default) {
				value = nil
			}
		case p.Mode == spec.ByValue && isNeeded(c, p, exact):
			value = pitext.Number(arg)
		}
		if value != nil {
			s.Args = append(s.Args, pitext.Arg{Name: p.Name, Value: value})
		}
	}
}

// hasBadStorage reports whether an allocation was given storage that no SDK would give it.
func (r *Recorder) hasBadStorage(c *call) bool {
	const surelyFits = 1 << 30
	at, room, size, alignment := c.arg("storage"), c.arg("storage_size"), c.arg("size"), c.arg("alignment")
	if at == 0 {
		return size != 0 && size < surelyFits && alignment&(alignment-1) == 0
	}
	_, inside := r.bytes(at, room)
	return !inside || room <= size || r.overlapsView(at, room)
}

func isDefault(value, byDefault pitext.Value) bool {
	switch byDefault := byDefault.(type) {
	case pitext.Number, pitext.Ref:
		return value == byDefault
	case pitext.List:
		list, _ := value.(pitext.List)
		return slices.Equal(list, byDefault)
	}
	return false
}

// isNeeded reports whether a count says anything that its list does not.
func isNeeded(c *call, count *pitext.Param, exact bool) bool {
	if !exact && !count.Kept {
		return false
	}
	for i, list := range c.Params {
		if list.Count == count.Name && c.args[i] != 0 {
			return list.Mode == spec.Out && exact
		}
	}
	return c.args[count.Index] != 0 && (exact || c.id == spec.KernelSetArg) || exact && count.Name == "size"
}

func (r *Recorder) input(c *call, p *pitext.Param, arg uint64) pitext.Value {
	switch {
	case p.Mode == spec.ByValue:
		return r.element(c, p, arg, 0)
	case arg == 0 && p.Shape == pitext.IsPointer:
		c.unreadable = true
		fallthrough
	case arg == 0:
		return pitext.Number(0)
	}
	count, width := uint64(1), uint64(p.Type.Size)
	if p.Count != "" {
		count = c.arg(p.Count)
	}
	if p.Terminated {
		for count = 0; count <= maxList && r.load(arg+count*width, p.Type.Size) != 0; {
			count += 2
		}
	}
	raw, inside := r.bytes(arg, count*width)
	switch {
	case !inside, p.Many && count > maxList, count == 0 && p.Check != "":
		c.unreadable = true
		return pitext.Number(0)
	case p.Name == "il":
		return r.image(raw)
	case p.Shape == pitext.IsData && !p.Many:
		return r.encode(raw, func(target *allocation, _ uint64) {
			if c.id != spec.KernelSetArg { // a launch looks for pointers in its own arguments
				r.escape(target)
			}
		})
	case !p.Many:
		return r.element(c, p, pitext.Word(raw), 0)
	}
	list := make(pitext.List, count)
	for i := range list {
		list[i] = r.element(c, p, pitext.Word(raw[uint64(i)*width:][:width]), i)
	}
	return list
}

func (r *Recorder) element(c *call, p *pitext.Param, word uint64, index int) pitext.Value {
	switch {
	case p.Shape == pitext.IsNumber && p.Type.Signed:
		return pitext.Number(int32(word))
	case p.Shape == pitext.IsNumber:
		return pitext.Number(word)
	case p.Type.Class == spec.Object:
		return r.handle(kindOf(p.Type.Noun), word)
	case p.Shape == pitext.IsHandle:
		if point := r.points[[2]uint32{uint32(c.arg("command_buffer")), uint32(word)}]; point != nil {
			return point
		}
		return pitext.Number(word)
	case p.Shape == pitext.IsPointer:
		return r.pointer(c, p, word)
	case word == 0 && !p.Many:
		return pitext.Number(0)
	case p.Type.C == "pi_device_binary":
		word = r.load(word+abi.DeviceBinaryTargetOffset, 4)
	case p.Type.Class != spec.Text:
		raw, inside := r.bytes(word, r.load(c.arg("lengths")+8*uint64(index), 8))
		c.unreadable = c.unreadable || !inside || word == 0 || c.arg("lengths") == 0
		return r.image(raw)
	}
	memory := r.config.Guest.Memory()
	rest := memory[min(word, uint64(len(memory))):]
	text, _, ended := bytes.Cut(rest[:min(len(rest), maxText+1)], []byte{0})
	c.unreadable = c.unreadable || !ended || word == 0
	return pitext.String(string(text))
}

// pointer names a USM pointer, or guest memory that a call takes in place of one.
func (r *Recorder) pointer(c *call, p *pitext.Param, address uint64) pitext.Value {
	if a, offset := r.allocationAt(address); a != nil {
		return pitext.Ref{Name: a.name, Offset: int64(offset)}
	}
	if address == 0 || address >= uint64(abi.FirstUSMPtr) {
		return pitext.Number(address)
	}
	size := extent(c, p)
	if _, inside := r.bytes(address, size); !inside {
		return pitext.Number(math.MaxUint32) // outside a replay's memory too
	}
	if r.overlapsView(address, size) {
		c.unreadable = true
		return pitext.Number(address)
	}
	return pitext.Ref{Name: r.bufferAt(address, size).name}
}

// extent is how many bytes a call takes at one of its pointers.
func extent(c *call, p *pitext.Param) uint64 {
	height := c.arg("height")
	if height == 0 {
		return c.arg("size")
	}
	over, size := bits.Mul64(c.arg(p.Name+"_pitch")+c.arg("pitch"), height-1)
	size, carry := bits.Add64(size, c.arg("width"), 0)
	if over|carry != 0 {
		return math.MaxUint64
	}
	return size
}

// noteAnswer completes the line of a query or a listing, and says whether to keep it.
//
// Most answers describe the machine or the moment, so they are only comments.
func (r *Recorder) noteAnswer(c *call) (keep bool) {
	s := &c.statement
	declared := s.Verb.Named()
	p := s.Output(declared.Name)
	for name := range s.Uses() {
		// Another machine may have fewer.
		s.AnyResult = s.AnyResult || !pitext.IsSetUp(name) && (strings.HasPrefix(name, "platform") || strings.HasPrefix(name, "device"))
	}
	if c.args[p.Index] == 0 {
		return true
	}
	count := c.arg(p.Count)
	if at := c.arg("size_ret"); at != 0 {
		count = min(count, r.load(at, 8))
	} else if at := c.arg("num_" + p.Name); at != 0 {
		count = min(count, r.load(at, 4))
	}
	raw, _ := r.bytes(c.args[p.Index], count*uint64(declared.Type.Size))
	switch {
	case p.Shape == pitext.IsHandle:
		r.nameListed(c, p, raw)
		return true
	case p.Type.Class == spec.Text:
		raw, _, _ = bytes.Cut(raw, []byte{0})
	case !p.Many && p.Shape != pitext.IsData:
		raw = raw[:min(len(raw), p.Type.Size)]
	}
	const shown = 96
	answer := pitext.Decode(p, raw[:min(len(raw), shown)], func(address uint64) pitext.Value { return r.pointer(c, p, address) })
	polls := c.id == spec.EventGetInfo && c.arg("key") == uint64(abi.EventInfoCommandExecutionStatus) ||
		c.id == spec.QueueGetInfo && c.arg("key") == uint64(abi.QueueInfoEmpty)
	if !polls {
		s.Comment = strings.TrimPrefix(s.Comment+": gave "+pitext.FormatValue(p, answer), ": ")
		return true
	}
	// A replay polls for as long as it has to, so only the last poll matters.
	s.Outputs, s.Until = []pitext.Arg{{Name: p.Name, Value: answer}}, true
	return r.ended
}
