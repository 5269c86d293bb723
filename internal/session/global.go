package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

func (s *Session) enqueueDeviceGlobalVariableWrite(q *queue, p *program, name string, blocking bool, size, offset uint64, src abi.USMPtr, waits []*event, out *abi.Event) error {
	w, err := s.globalWork(q, p, name, offset, rows{"src", src, size}, abi.CommandDeviceGlobalVariableWrite)
	if err != nil {
		return err
	}
	return s.enqueueBlocking(q, w, blocking, waits, out)
}

func (s *Session) enqueueDeviceGlobalVariableRead(q *queue, p *program, name string, blocking bool, size, offset uint64, dst abi.USMPtr, waits []*event, out *abi.Event) error {
	w, err := s.globalWork(q, p, name, offset, rows{"dst", dst, size}, abi.CommandDeviceGlobalVariableRead)
	if err != nil {
		return err
	}
	w.Dst, w.Src = w.Src, w.Dst
	return s.enqueueBlocking(q, w, blocking, waits, out)
}

// globalWork is a copy of one row from other into a program's variable.
func (s *Session) globalWork(q *queue, p *program, name string, offset uint64, other rows, kind abi.CommandType) (*work, error) {
	t, err := p.target(q.device)
	if err := first(q.context.owns("the program", p.context), err); err != nil {
		return nil, err
	}
	if t.build == nil {
		return nil, abi.Errorf(abi.ErrInvalidProgramExecutable, "program %d has not been built for %v", p.handle, q.device)
	}
	global, known := t.build.globals[name]
	if !known {
		if global, err = wire.FindGlobal.Call(q.backend.Client, wire.GlobalName{Program: t.build.id, Name: name}); err != nil {
			return nil, err
		}
		t.build.globals[name] = global
	}
	size := other.pitch
	if offset > global.Size || size > global.Size-offset {
		return nil, abi.Errorf(abi.ErrInvalidValue, "%d bytes from offset %d run past the end of %q, which has %d", size, offset, name, global.Size)
	}
	if size == 0 {
		return s.newWork(plugins.OpMarker, kind), nil
	}
	region, a, err := s.region(q.context, other, size, 1)
	if err != nil {
		return nil, err
	}
	w := s.newWork(plugins.OpCopy, kind)
	w.Dst = plugins.Region{Address: global.Address + abi.USMPtr(offset), Pitch: size, Kind: abi.MemDevice}
	w.Src, w.Width, w.Height, w.code = region, size, 1, &t.build.lifetime
	w.touch(a, nil)
	return w, nil
}
