package wire

import (
	"encoding/binary"
	"slices"
)

// codec encodes or decodes. A function that passes a value's fields to it
// serves both directions, so the two cannot disagree.
type codec struct {
	// buffer is the output so far, or the input that is left.
	buffer   []byte
	decoding bool
	// short is set once the input has run out. Later fields decode as zero.
	short bool
}

func (c *codec) take(n uint64) []byte {
	if n > uint64(len(c.buffer)) {
		c.short, c.buffer = true, nil
		return nil
	}
	taken := c.buffer[:n]
	c.buffer = c.buffer[n:]
	return taken
}

func u64[T ~uint64](c *codec, v *T) {
	if !c.decoding {
		c.buffer = binary.LittleEndian.AppendUint64(c.buffer, uint64(*v))
	} else if b := c.take(8); b != nil {
		*v = T(binary.LittleEndian.Uint64(b))
	}
}

func u32[T ~uint32 | ~int32](c *codec, v *T) {
	if !c.decoding {
		c.buffer = binary.LittleEndian.AppendUint32(c.buffer, uint32(*v))
	} else if b := c.take(4); b != nil {
		*v = T(binary.LittleEndian.Uint32(b))
	}
}

func u8[T ~uint8](c *codec, v *T) {
	if !c.decoding {
		c.buffer = append(c.buffer, uint8(*v))
	} else if b := c.take(1); b != nil {
		*v = T(b[0])
	}
}

func flag(c *codec, v *bool) {
	var b uint8
	if *v {
		b = 1
	}
	u8(c, &b)
	*v = b != 0
}

func triple(c *codec, v *[3]uint32) {
	u32(c, &v[0])
	u32(c, &v[1])
	u32(c, &v[2])
}

// blob decodes into the slice's own storage if that is large enough.
func blob(c *codec, v *[]byte) {
	n := uint32(len(*v))
	u32(c, &n)
	if c.decoding {
		*v = append((*v)[:0], c.take(uint64(n))...)
	} else {
		c.buffer = append(c.buffer, *v...)
	}
}

func text(c *codec, v *string) {
	b := []byte(*v)
	blob(c, &b)
	*v = string(b)
}

func list[T any](c *codec, v *[]T, element func(*codec, *T)) {
	n := uint32(len(*v))
	u32(c, &n)
	if c.decoding {
		// Each element takes a byte at least, which bounds what a bad count can cost.
		if uint64(n) > uint64(len(c.buffer)) {
			c.short, n = true, 0
		}
		*v = slices.Grow((*v)[:0], int(n))[:n]
	}
	for i := range *v {
		element(c, &(*v)[i])
	}
}
