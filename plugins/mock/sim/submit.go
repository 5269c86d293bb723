package sim

import (
	"math/bits"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// work is an op that the driver has accepted, with its addresses resolved.
type work struct {
	kind  driver.OpKind
	value uint32
	// dst and src run from the first byte of the first row to the last of the last.
	dst, src           []byte
	dstPitch, srcPitch uint64
	width, height      uint64 // in bytes and rows
	launch             *Launch
	mark               *mark
}

// Submit implements [driver.Streams].
func (d *Driver) Submit(ctx driver.Context, batch *driver.Batch) (int, error) {
	if len(batch.Ops) == 0 {
		return 0, nil
	}
	c, err := d.enter(batch.Ops[0].Kind.String(), ctx)
	if err != nil {
		return 0, err
	}
	for i := range batch.Ops {
		if err := d.submit(c, batch, &batch.Ops[i]); err != nil {
			return i, err
		}
	}
	return len(batch.Ops), nil
}

func (d *Driver) submit(c *context, batch *driver.Batch, op *driver.Op) (err error) {
	if op.Kind == driver.OpGraphSetNode {
		return d.setNode(c, batch, op)
	}
	s := d.streams.get(op.Stream)
	if s == nil || s.owner != c {
		return badHandle(op.Kind.String(), op.Stream)
	}
	var w work
	w.kind, w.value, w.width, w.height = op.Kind, op.Value, op.Width, 1
	switch op.Kind {
	case driver.OpLaunch:
		w.launch, err = d.newLaunch(op.Kind.String(), c, batch, op)
	case driver.OpGraphLaunch:
		return d.launchGraph(s, op)
	case driver.OpPrefetch:
		return d.checkPrefetch(c, op)
	case driver.OpEventRecord:
		w.mark, err = d.record(c, op)
	case driver.OpWaitEvent:
		e := d.events.get(op.Event)
		if e == nil {
			return badHandle(op.Kind.String(), op.Event)
		}
		if w.mark = e.last; w.mark == nil {
			return nil
		}
	case driver.OpWriteValue:
		w.width = 4
		w.dst, err = d.rows(op, op.Dst, 0, &w, 4)
	default:
		if op.Kind == driver.OpMemcpy2D || op.Kind == driver.OpMemset2D {
			w.height, w.dstPitch, w.srcPitch = op.Height, op.DstPitch, op.SrcPitch
		}
		if w.width == 0 || w.height == 0 {
			return nil
		}
		err = d.resolveTransfer(op, &w)
	}
	if err == nil {
		d.enqueue(s, &w)
	}
	return err
}

func (d *Driver) launchGraph(s *stream, op *driver.Op) error {
	g, err := d.graphOf(s.owner, op)
	if err != nil {
		return err
	}
	for _, node := range g.nodes {
		d.enqueue(s, &work{kind: driver.OpLaunch, launch: node})
	}
	return nil
}

// resolveTransfer finds the memory of a copy or memset, and widens a memset's value to 32 bits.
func (d *Driver) resolveTransfer(op *driver.Op, w *work) (err error) {
	element := uint64(1)
	switch op.Kind {
	case driver.OpMemset32:
		element = 4
	case driver.OpMemset16:
		element, w.value = 2, op.Value&0xffff*0x0001_0001
	case driver.OpMemset8, driver.OpMemset2D:
		w.value = op.Value & 0xff * 0x0101_0101
	default:
		if w.src, err = d.rows(op, op.Src, w.srcPitch, w, 1); err != nil {
			return err
		}
	}
	w.width = min(w.width, 1<<60) * element
	w.dst, err = d.rows(op, op.Dst, w.dstPitch, w, element)
	return err
}

// rows returns the memory of w's rows at an address, which must all lie in one mapping.
func (d *Driver) rows(op *driver.Op, address driver.Ptr, pitch uint64, w *work, alignment uint64) ([]byte, error) {
	m := d.space.find(address)
	if m == nil {
		return nil, refuse(op.Kind.String(), driver.ErrInvalidValue, "%#x is in no allocation", address)
	}
	if uint64(address)&(alignment-1) != 0 {
		return nil, refuse(op.Kind.String(), driver.ErrInvalidValue, "%#x is not a multiple of %d", address, alignment)
	}
	if w.height > 1 && (pitch < w.width || op.Kind == driver.OpMemcpy2D && pitch > uint64(m.owner.Attributes[driver.AttrMaxPitch])) {
		return nil, refuse(op.Kind.String(), driver.ErrInvalidValue, "rows of %d bytes cannot have a pitch of %d", w.width, pitch)
	}
	rest := m.bytes[address-m.base:]
	overflow, lastRow := bits.Mul64(pitch, w.height-1)
	if room := uint64(len(rest)); overflow != 0 || lastRow > room || w.width > room-lastRow {
		return nil, refuse(op.Kind.String(), driver.ErrInvalidValue, "the range at %#x runs past its allocation", address)
	}
	return rest[:lastRow+w.width], nil
}
