package wire

import (
	"slices"
	"unsafe"

	"github.com/pihost/pihost/plugins"
)

// codec encodes or decodes. A function that passes a value's fields to it
// serves both directions, so the two cannot disagree.
type codec struct {
	// buffer holds the output up to at, or the input from at.
	buffer   []byte
	at       int
	decoding bool
	// short is set once the buffer has run out. Fields that do not fit stay as they are.
	short bool
}

// slack is more than the fields between two calls of reserve can take.
const slack = 512

// reserve makes room to encode n bytes and the fields after them. That keeps field small enough to inline.
func (c *codec) reserve(n int) {
	if !c.decoding && c.at+n+slack > len(c.buffer) {
		c.buffer = slices.Grow(c.buffer[:c.at], n+slack)
		c.buffer = c.buffer[:cap(c.buffer)]
	}
}

// plain lists the types that travel as they lie in memory, which both ends share the rules of.
type plain interface {
	~uint8 | ~uint32 | ~int32 | ~uint64 | [3]uint32 | plugins.Region | plugins.Times | Caller
}

func field[T plain](c *codec, v *T) {
	size := int(unsafe.Sizeof(*v))
	if c.at+size > len(c.buffer) {
		c.short = true
		return
	}
	place := (*T)(unsafe.Pointer(&c.buffer[c.at]))
	if c.at += size; c.decoding {
		*v = *place
	} else {
		*place = *v
	}
}

// flags packs booleans into a byte.
func flags(c *codec, values ...*bool) {
	var bits uint8
	for i, v := range values {
		if *v {
			bits |= 1 << i
		}
	}
	if field(c, &bits); !c.decoding {
		return
	}
	for i, v := range values {
		*v = bits>>i&1 != 0
	}
}

func flag(c *codec, v *bool) { flags(c, v) }

// length carries the length of a list. Each element takes a byte at least, which bounds what a bad one can cost.
func (c *codec) length(known int) int {
	n := uint32(known)
	if field(c, &n); c.decoding && int(n) > len(c.buffer)-c.at {
		c.short = true
		return 0
	}
	return int(n)
}

// blob decodes into the slice's own storage if that is large enough.
func blob(c *codec, v *[]byte) {
	n := c.length(len(*v))
	if c.reserve(n); c.decoding {
		*v = append((*v)[:0], c.buffer[c.at:][:n]...)
	} else {
		copy(c.buffer[c.at:], *v)
	}
	c.at += n
}

func text(c *codec, v *string) {
	b := []byte(*v)
	blob(c, &b)
	*v = string(b)
}

func list[T any](c *codec, v *[]T, element func(*codec, *T)) {
	if n := c.length(len(*v)); c.decoding {
		*v = slices.Grow((*v)[:0], n)[:n]
	}
	for i := range *v {
		c.reserve(0)
		element(c, &(*v)[i])
	}
}
