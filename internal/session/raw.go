package session

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// With [plugins.Options.Raw], a [plugins.Verbatim] gets what the checks would
// refuse. Handles, guest memory and the run's limits are checked all the same.

func (s *Session) raw(b *backend) bool { return s.config.Options.Raw && b.verbatim() }

func (s *Session) warnOfCheckedBackends() {
	for _, b := range s.backends {
		if s.config.Options.Raw && !b.verbatim() {
			s.warn(plugins.Finding{Kind: "raw", Message: fmt.Sprintf("the %s backend does not take --raw, so its calls are checked as usual", b.Description.Name)})
		}
	}
}

// rawRegion passes on any address but that of guest memory which the guest does not have.
func (s *Session) rawRegion(c *context, r rows, width, height uint64) (plugins.Region, *allocation, error) {
	region := plugins.Region{Address: r.ptr, Pitch: r.pitch, Kind: abi.MemUnknown}
	if a, offset := s.allocationAt(c.backend, r.ptr); a != nil {
		region.Address, region.Kind = a.address+abi.USMPtr(offset), a.kind
		return region, a, nil
	}
	if r.ptr == 0 || r.ptr >= abi.FirstUSMPtr {
		return region, nil, nil
	}
	width = max(width, 1)
	_, _, err := s.region(c, rows{r.name, r.ptr, max(r.pitch, width)}, width, max(height, 1))
	return region, nil, err
}

// rawWork is a fill or a hint, or a copy if it is given a source.
func (s *Session) rawWork(c *context, op plugins.Op, kind abi.CommandType, dst, src rows, pattern []byte, width, height uint64) (*work, error) {
	to, written, dstErr := s.rawRegion(c, dst, width, height)
	from, read, srcErr := s.rawRegion(c, src, width, height)
	if err := first(dstErr, srcErr); err != nil {
		return nil, err
	}
	if len(pattern) > maxPattern {
		return nil, abi.Errorf(abi.ErrInvalidBufferSize, "pattern_size is %d, and pihost carries at most %d", len(pattern), maxPattern)
	}
	w := s.newWork(op, kind)
	w.Dst, w.Src, w.Width, w.Height, w.Data = to, from, width, height, pattern
	w.touch(written, read)
	return w, nil
}

// rawRefusal is the backend's own answer to an allocation that the checks have
// refused with why. pihost could not keep track of such a one, so it is freed at once.
func (s *Session) rawRefusal(a *allocation, alignment uint32, why error) error {
	request := plugins.Allocation{
		ID: s.newObjectID(), Context: a.context.id, Device: a.home().id,
		Kind: a.kind, Size: a.size, Alignment: uint64(alignment), Origin: s.caller.Origin(),
	}
	b := a.context.backend
	if _, err := wire.Allocate.Call(b.Client, request); err != nil {
		return err
	}
	wire.Release.Send(b.Client, request.ID)
	return fmt.Errorf("the %s backend allows this, but pihost cannot: %w", b.Description.Name, why)
}

// rawFree passes on a free of what is not the start of an allocation, and reports whether it did.
func (s *Session) rawFree(c *context, ptr abi.USMPtr) (bool, error) {
	if a, offset := s.allocationAt(c.backend, ptr); ptr != 0 && ptr < abi.FirstUSMPtr || a != nil && offset == 0 {
		return false, nil
	}
	_, err := wire.FreeAddress.Call(c.backend.Client, wire.ContextAddress{Context: c.id, Address: ptr})
	return true, err
}
