// Package printf formats text as a kernel's printf does, from a format and arguments in device
// memory.
package printf

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Limits on one call. The first two keep its output small; the last is CUDA's.
const (
	maxString    = 1 << 20 // bytes of a string that are read, and of output after which it stops
	maxWidth     = 4096    // of a field, and of a precision
	maxArguments = 32
)

// Memory reads an aligned little-endian value of 1, 4 or 8 bytes.
type Memory func(address uint64, size uint8) uint64

// String reads a string that ends with a NUL.
func (read Memory) String(address uint64) string { return read.prefix(address, maxString) }

func (read Memory) prefix(address uint64, limit int) string {
	if address == 0 {
		return "(null)"
	}
	var text []byte
	for ; len(text) < limit; address++ {
		c := byte(read(address, 1))
		if c == 0 {
			break
		}
		text = append(text, c)
	}
	return string(text)
}

// conversions matches flags, width, precision, length and verb.
var conversions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%([-+ #0]*)(\*|\d*)(\.\*|\.\d*|)(hh|h|ll|l|z|j|t|L|)([%cdiouxXpseEfFgGaA])`)
})

// field is one conversion.
type field struct {
	flags     string
	width     int
	precision int // negative if absent
	verb      byte
}

func (f *field) has(flag string) bool { return strings.Contains(f.flags, flag) }

// Format gives the text of one call, and how many arguments it took. Each argument is aligned to
// its size, which is 4 or 8 bytes. What is not a conversion is printed as it stands.
func Format(read Memory, format, arguments uint64) (text []byte, taken int) {
	next := func(size uint8) uint64 {
		arguments = (arguments+uint64(size)-1)&-uint64(size) + uint64(size)
		taken++
		return read(arguments-uint64(size), size)
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		if digits == "*" {
			n = int(int32(next(4)))
		}
		return min(max(n, -maxWidth), maxWidth)
	}
	rest := read.String(format)
	for taken < maxArguments && len(text) < maxString {
		at := conversions().FindStringSubmatchIndex(rest)
		if at == nil {
			break
		}
		part := func(i int) string { return rest[at[2*i]:at[2*i+1]] }
		f := field{flags: part(1), width: number(part(2)), precision: -1, verb: part(5)[0]}
		if part(3) != "" {
			f.precision = number(part(3)[1:])
		}
		if f.width < 0 {
			f.flags, f.width = f.flags+"-", -f.width
		}
		text = append(append(text, rest[:at[0]]...), f.convert(read, next, part(4))...)
		rest = rest[at[1]:]
	}
	return append(text, rest...), taken
}

func (f *field) convert(read Memory, next func(size uint8) uint64, length string) string {
	switch f.verb {
	case '%':
		return "%"
	case 'c':
		return f.pad("", string([]byte{byte(next(4))}), false)
	case 's':
		if f.precision < 0 {
			f.precision = maxString
		}
		return f.pad("", read.prefix(next(8), f.precision), false)
	case 'p':
		if address := next(8); address != 0 {
			return f.pad("0x", strconv.FormatUint(address, 16), true)
		}
		return f.pad("", "(nil)", false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		if length == "" || length[0] == 'h' {
			return f.integer(next(4), 32>>len(length))
		}
		return f.integer(next(8), 64)
	}
	return f.float(math.Float64frombits(next(8)))
}

// pad fills a field to its width, with zeros after the prefix if they are allowed and asked for.
func (f *field) pad(prefix, body string, zeros bool) string {
	if f.verb < 'a' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	switch missing := max(f.width-len(prefix)-len(body), 0); {
	case f.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && f.has("0"):
		return prefix + strings.Repeat("0", missing) + body
	default:
		return strings.Repeat(" ", missing) + prefix + body
	}
}

func (f *field) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case f.has("+"):
		return "+"
	case f.has(" "):
		return " "
	}
	return ""
}

func (f *field) integer(value uint64, bits int) string {
	prefix, base, used := "", 10, uint64(math.MaxUint64)>>(64-bits)
	switch value &= used; f.verb {
	case 'd', 'i':
		negative := value>>(bits-1) != 0
		if prefix = f.sign(negative); negative {
			value = -value & used
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; f.has("#") && value != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(value, base)
	if value == 0 && f.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(f.precision-len(digits), 0)) + digits
	if base == 8 && f.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return f.pad(prefix, digits, f.precision < 0)
}

func (f *field) float(value float64) string {
	sign, verb := f.sign(math.Signbit(value)), f.verb|0x20
	switch value = math.Abs(value); {
	case math.IsNaN(value):
		return f.pad(sign, "nan", false)
	case math.IsInf(value, 0):
		return f.pad(sign, "inf", false)
	case verb == 'a': // Go pads the exponent to two digits, and C does not
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'x', f.precision, 64)[2:], "p")
		power, _ := strconv.Atoi(exponent)
		return f.pad(sign+"0x", fmt.Sprintf("%sp%+d", digits, power), true)
	case f.precision < 0:
		f.precision = 6
	}
	layout := "%.*" + string(verb)
	if f.has("#") {
		layout = "%#" + layout[1:]
	}
	if verb == 'g' {
		f.precision = max(f.precision, 1)
	}
	return f.pad(sign, fmt.Sprintf(layout, f.precision, value), true)
}
