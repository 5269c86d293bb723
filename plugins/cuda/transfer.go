package cuda

import (
	"bytes"
	"encoding/binary"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// encodeCopy adds a copy between device addresses to the batch.
func (b *Backend) encodeCopy(d *device, cmd *plugins.Command, dst, src driver.Ptr) error {
	width, height, dstPitch, srcPitch := cmd.Width, cmd.Height, cmd.Dst.Pitch, cmd.Src.Pitch
	if dstPitch == width && srcPitch == width {
		width, height = width*height, 1
	}
	if !b.config.CheapCalls && b.isHostMemory(dst) && b.isHostMemory(src) {
		// The driver would make this copy on the calling thread, after waiting for the stream.
		if err := d.loadHelpers(); err != nil {
			return err
		}
		const maxGridY = 65535
		op := launchHelper(&b.batch, d.helpers.copyRows, d.blocksFor(width/16+1), uint64(dst), dstPitch, uint64(src), srcPitch, width, height)
		op.Grid[1] = uint32(min(height, maxGridY))
		return nil
	}
	for height > 0 {
		rows := uint64(1)
		if height > 1 && max(dstPitch, srcPitch) <= d.maxPitch {
			rows = min(height, b.pins.reach(dst)/dstPitch, b.pins.reach(src)/srcPitch)
		}
		if rows > 1 {
			b.batch.Ops = append(b.batch.Ops, driver.Op{
				Kind: driver.OpMemcpy2D, Dst: dst, Src: src, DstPitch: dstPitch, SrcPitch: srcPitch, Width: width, Height: rows,
			})
		} else {
			rows = 1
			b.encodeRow(&b.batch, dst, src, width)
		}
		dst, src, height = dst+driver.Ptr(rows*dstPitch), src+driver.Ptr(rows*srcPitch), height-rows
	}
	return nil
}

func (b *Backend) isHostMemory(address driver.Ptr) bool {
	found, _ := b.pins.find(address)
	return found != nil
}

// encodeRow adds a copy, split wherever either end passes from one registration to the next.
func (b *Backend) encodeRow(batch *driver.Batch, dst, src driver.Ptr, size uint64) {
	for size > 0 {
		part := min(size, b.pins.reach(dst), b.pins.reach(src))
		batch.Ops = append(batch.Ops, driver.Op{Kind: driver.OpMemcpy, Dst: dst, Src: src, Width: part})
		dst, src, size = dst+driver.Ptr(part), src+driver.Ptr(part), size-part
	}
}

// shortestPattern finds a pattern of 1, 2, 4 or 8 bytes that gives the same fill, or else returns its argument.
func shortestPattern(pattern []byte) []byte {
	for size := 1; size <= 8 && size < len(pattern) && len(pattern)%size == 0; size *= 2 {
		if bytes.Equal(pattern[size:], pattern[:len(pattern)-size]) {
			return pattern[:size]
		}
	}
	return pattern
}

// repeat fills dst with a pattern, starting from the byte at phase.
func repeat(dst, pattern []byte, phase uint64) {
	for n := copy(dst, pattern[phase%uint64(len(pattern)):]); n < len(dst); {
		n += copy(dst[n:], pattern)
	}
}

// patternWord repeats a pattern of 1, 2, 4 or 8 bytes through a word.
func patternWord(pattern []byte) uint64 {
	var raw [8]byte
	copy(raw[:], pattern)
	word := binary.LittleEndian.Uint64(raw[:])
	for bits := 8 * len(pattern); bits < 64; bits *= 2 {
		word |= word << bits
	}
	return word
}

var memsets = [...]driver.OpKind{1: driver.OpMemset8, 2: driver.OpMemset16, 4: driver.OpMemset32}

// encodeFill adds a fill to the batch: a memset where the driver has one, and otherwise a kernel.
func (b *Backend) encodeFill(d *device, cmd *plugins.Command) error {
	dst, pitch, width, height := driver.Ptr(cmd.Dst.Address), cmd.Dst.Pitch, cmd.Width, cmd.Height
	if pitch == width {
		width, height = width*height, 1
	}
	pattern := shortestPattern(cmd.Data)
	size := uint64(len(pattern))
	switch {
	case height == 1 && (size == 1 || size == 2 || size == 4) && (uint64(dst)|width)&(size-1) == 0:
		value := uint32(patternWord(pattern)) >> (32 - 8*size)
		for width > 0 {
			part := min(width, b.pins.reach(dst))
			b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: memsets[size], Dst: dst, Width: part / size, Value: value})
			dst, width = dst+driver.Ptr(part), width-part
		}
		return nil
	case height > 1 && size == 1 && pitch <= d.maxPitch && b.pins.reach(dst)/pitch >= height:
		b.batch.Ops = append(b.batch.Ops, driver.Op{
			Kind: driver.OpMemset2D, Dst: dst, DstPitch: pitch, Width: width, Height: height, Value: uint32(pattern[0]),
		})
		return nil
	}
	if err := d.loadHelpers(); err != nil {
		return err
	}
	// period is the fewest 16-byte words that hold whole patterns.
	period := size / min(size&-size, 16)
	if height > 1 || 16*period > patternRoom || width < 2*patternRoom {
		d.fillBytes(&b.batch, dst, pitch, width, height, pattern)
		return nil
	}
	head := uint64(-dst % 16)
	words, tail := (width-head)/16, (width-head)%16
	blocks := (uint64(d.blocksFor(words)) + period - 1) / period * period
	launchHelper(&b.batch, d.helpers.fillWords, uint32(blocks), uint64(dst)+head, words, period)
	repeat(addArray(&b.batch, patternRoom)[:16*period], pattern, head)
	for _, edge := range [...]struct{ at, size uint64 }{{0, head}, {width - tail, tail}} {
		if edge.size > 0 {
			var content [16]byte
			repeat(content[:], pattern, edge.at)
			d.fillBytes(&b.batch, dst+driver.Ptr(edge.at), edge.size, edge.size, 1, content[:])
		}
	}
	return nil
}

// fillBytes serves any fill, with one launch for each part of the pattern that fits in a kernel's parameters.
func (d *device) fillBytes(batch *driver.Batch, dst driver.Ptr, pitch, width, height uint64, pattern []byte) {
	total, period := width*height, uint64(len(pattern))
	for first := uint64(0); first < period; first += patternRoom {
		length := min(patternRoom, period-first)
		blocks := d.blocksFor((total + period - 1) / period * length)
		launchHelper(batch, d.helpers.fillBytes, blocks, uint64(dst), pitch, width, total, period, first, length)
		copy(addArray(batch, patternRoom), pattern[first:])
	}
}
