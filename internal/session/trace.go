package session

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

// How much of a list, buffer or string a trace shows.
const (
	tracedElements = 16
	tracedBytes    = 32
	tracedText     = 200
)

// traced serves a call and prints it, as in
//
//	12 piextUSMDeviceAlloc(context=3, device=2, properties=null, size=64, alignment=0) -> PI_SUCCESS result=0x7f0000000000
func (s *Session) traced(call spec.CallID, args []uint64) abi.Result {
	c := &spec.Calls[call]
	// Inputs are read first, since an output may share their memory.
	line := fmt.Sprintf("%d %s(%s) -> ", s.caller.Number, c.Name, strings.Join(s.showParams(c, args, false), ", "))
	returned := false
	defer func() {
		if !returned {
			fmt.Fprintln(s.config.Trace, line+"did not return")
		}
	}()
	result := s.serve(call, args)
	returned = true
	words := []string{s.showResult(result)}
	if result == abi.Success {
		words = append(words, s.showParams(c, args, true)...)
	}
	fmt.Fprintln(s.config.Trace, line+strings.Join(words, " "))
	return result
}

func (s *Session) traceResumed(err error) {
	if _, again := err.(plainResult); again { //nolint:errorlint // never wrapped
		return
	}
	outcome := abi.CodeOf(err).String()
	if err != nil {
		outcome += " " + strconv.Quote(err.Error())
	}
	fmt.Fprintf(s.config.Trace, "%d %v resumed -> %s\n", s.caller.Number, s.caller.Call, outcome)
}

func (s *Session) showResult(result abi.Result) string {
	switch {
	case result > 0:
		return "callbacks are due"
	case result < 0:
		return fmt.Sprintf("%v %q", result, strings.TrimPrefix(s.lastError.Message, s.caller.Call.String()+": "))
	}
	return result.String()
}

func (s *Session) showParams(c *spec.Call, args []uint64, outputs bool) (shown []string) {
	arg := func(i int) uint64 {
		if c.Params[i].Wide() {
			return args[i]
		}
		return uint64(uint32(args[i]))
	}
	for i := range c.Params {
		p := &c.Params[i]
		if outputs != (p.Mode == spec.Out) || outputs && arg(i) == 0 {
			continue
		}
		count := uint64(1)
		if p.Count != "" {
			count = arg(c.Param(p.Count))
		}
		if p.Mode == spec.ByValue {
			shown = append(shown, p.Name+"="+s.showValue(p.Type, arg(i)))
		} else {
			shown = append(shown, p.Name+"="+s.showPointee(p, uint32(arg(i)), count))
		}
	}
	return shown
}

func (s *Session) showValue(t *spec.Type, value uint64) string {
	signed := int64(value)
	if t.Signed {
		signed = int64(int32(value))
	}
	switch {
	case t.Class == spec.Boolean:
		return strconv.FormatBool(value != 0)
	case t.Class == spec.Constant:
		return abi.ConstantName(t.C, signed)
	case t.Class == spec.Number && t.Signed:
		return strconv.FormatInt(signed, 10)
	case t.Class == spec.Number, t.Class == spec.Object && value != 0:
		return strconv.FormatUint(value, 10)
	case value == 0:
		return "null"
	case t.Class == spec.Text:
		if text, err := s.guestText("", abi.GuestPtr(value)); err == nil {
			return fmt.Sprintf("%.*q%s", tracedText, text, ellipsis(len(text) > tracedText))
		}
	}
	return fmt.Sprintf("%#x", value)
}

func ellipsis(cut bool) string {
	if cut {
		return "..."
	}
	return ""
}

func (s *Session) showPointee(p *spec.Param, address uint32, count uint64) string {
	if address == 0 {
		return "null"
	}
	size := uint64(p.Type.Size)
	shown := min(count, tracedElements)
	switch {
	case p.Type.Class == spec.Byte:
		shown = min(count, tracedBytes)
	case p.Terminated:
		count = s.terminatedLength(address, size)
		shown = count
	}
	data, err := guestList[byte](s, "", address, shown*size)
	if err != nil {
		return fmt.Sprintf("%#x (outside guest memory)", address)
	}
	if p.Type.Class == spec.Byte || p.Type.Class == spec.Record {
		return fmt.Sprintf("<%x%s>", data, ellipsis(shown < count))
	}
	elements := make([]string, shown)
	for i := range elements {
		elements[i] = s.showValue(p.Type, littleEndian(data[uint64(i)*size:][:size]))
	}
	if p.Count == "" && !p.Terminated {
		return elements[0]
	}
	return "[" + strings.Join(elements, " ") + ellipsis(shown < count) + "]"
}

// terminatedLength counts the words of a property list that a trace shows.
func (s *Session) terminatedLength(address uint32, size uint64) (n uint64) {
	for ; n < tracedElements; n += 2 {
		if data, err := guestList[byte](s, "", address, (n+1)*size); err != nil || littleEndian(data[n*size:]) == 0 {
			break
		}
	}
	return n
}

func littleEndian(word []byte) uint64 {
	var wide [8]byte
	copy(wide[:], word)
	return binary.LittleEndian.Uint64(wide[:])
}
