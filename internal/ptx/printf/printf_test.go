package printf

import (
	"encoding/binary"
	"math"
	"testing"
)

// The expected texts are what glibc prints.
func TestFormat(t *testing.T) {
	const word = 1 // the address of "hello"
	for _, c := range []struct {
		format string
		args   []any
		want   string
	}{
		{"%d %lld %hhd %hu", []any{int32(-5), int64(math.MinInt64), int32(200), int32(-1)}, "-5 -9223372036854775808 -56 65535"},
		{"[%5d|%-5d|%05d|%5.3d|%.0d]", []any{int32(42), int32(42), int32(-42), int32(7), int32(0)}, "[   42|42   |-0042|  007|]"},
		{"%#x %#06X %#o %#x", []any{int32(255), int32(255), int32(8), int32(0)}, "0xff 0X00FF 010 0"},
		{"[%*d|%.*f]", []any{int32(-3), int32(1), int32(1), 2.25}, "[1  |2.2]"},
		{"%c%s %7.2s %s", []any{int32('>'), int64(word), int64(word), int64(0)}, ">hello      he (null)"},
		{"%p %p", []any{int64(0x1234), int64(0)}, "0x1234 (nil)"},
		{"%e %g %g %g %#g", []any{1234.5, 100000.0, 1e6, 0.00001234, 1.0}, "1.234500e+03 100000 1e+06 1.234e-05 1.00000"},
		{"%.0g %.10g %.3g %G", []any{25.0, 1234567.0, 100.0, 1e-7}, "2e+01 1234567 100 1E-07"},
		{"%a %A %+f %06f %F", []any{1.0, -0.75, 0.0, math.Inf(-1), math.NaN()}, "0x1p+0 -0X1.8P-1 +0.000000   -inf NAN"},
		{"100%% %y %", nil, "100% %y %"},
	} {
		memory := append([]byte("\x00hello\x00"+c.format), make([]byte, 8-(7+len(c.format))%8)...)
		arguments := len(memory)
		for _, arg := range c.args {
			memory = append(memory, make([]byte, len(memory)%binary.Size(arg))...)
			memory, _ = binary.Append(memory, binary.LittleEndian, arg)
		}
		got, taken := Format(func(address uint64, size uint8) uint64 {
			var value [8]byte
			copy(value[:], memory[address:][:size])
			return binary.LittleEndian.Uint64(value[:])
		}, 7, uint64(arguments))
		if string(got) != c.want || taken != len(c.args) {
			t.Errorf("%q: got %q from %d arguments, want %q", c.format, got, taken, c.want)
		}
	}
}
