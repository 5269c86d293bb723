package profile

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Version is a CUDA version or a compute capability.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// version reads a version such as 7.5, with or without quotes.
func (t *table) version(key string, value any) Version {
	t.require(key, value != nil)
	text := fmt.Sprint(value)
	if _, bare := value.(float64); bare && !strings.Contains(text, ".") {
		text += ".0"
	}
	majorText, minorText, _ := strings.Cut(strings.TrimSpace(text), ".")
	major, majorErr := strconv.ParseUint(majorText, 10, 7)
	minor, minorErr := strconv.ParseUint(minorText, 10, 7)
	if majorErr != nil || minorErr != nil || major == 0 || minor > 9 {
		t.refuse(key, "%q is not a version such as \"7.5\"", text)
	}
	return Version{int(major), int(minor)}
}

// size is a number of bytes.
type size uint64

var sizeShifts = map[string]int{"": 0, "b": 0, "kib": 10, "mib": 20, "gib": 30, "tib": 40}

// size reads a whole number with an optional binary unit. It refuses GB, which means two things.
func (t *table) size(key string, value any) size {
	t.require(key, value != nil)
	text := fmt.Sprint(value)
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "bgikmt")
	shift, known := sizeShifts[lower[len(digits):]]
	number, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 64)
	if !known || err != nil || bits.Len64(number)+shift > 63 {
		t.refuse(key, "%q is not a size: give a whole number of KiB, MiB, GiB or TiB, such as \"6 GiB\"", text)
	}
	return size(number << shift)
}

func (s size) String() string {
	if s%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", s>>20)
	}
	return fmt.Sprintf("%d B", uint64(s))
}
