package session

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Budget is device memory that the run shares with others.
type Budget interface {
	Take(bytes uint64) bool
	Return(bytes uint64)
}

// quota counts one kind of memory that backends have given.
type quota struct {
	name, flag  string
	used, limit limits.Bytes
	peak        *limits.Bytes
	budget      Budget // may be nil
}

// charge is what one of a backend's allocations counts for.
type charge struct {
	quota *quota
	size  uint64
}

func (s *Session) setQuotas() {
	l := s.config.Limits
	if l.DeviceMemory == 0 {
		for _, p := range s.platforms {
			for _, d := range p.devices {
				l.DeviceMemory += limits.Bytes(d.info.GlobalMemory - d.info.GlobalMemory/16)
			}
		}
	}
	s.deviceQuota = quota{name: "device", flag: limits.DeviceMemoryFlag, limit: l.DeviceMemory, peak: &s.config.Meter.DeviceMemory, budget: s.config.Budget}
	s.pinnedQuota = quota{name: "pinned", flag: limits.PinnedMemoryFlag, limit: l.PinnedMemory, peak: &s.config.Meter.PinnedMemory}
}

// take fails with the code that the driver gives when memory runs out.
func (c charge) take() error {
	q := c.quota
	if limits.Bytes(c.size) > q.limit-q.used {
		what := fmt.Sprintf("%v of %s memory, on top of %v,", limits.Bytes(c.size), q.name, q.used)
		return abi.Errorf(abi.ErrOutOfHostMemory, "%s", limits.Past(what, q.limit, q.flag))
	}
	if q.budget != nil && !q.budget.Take(c.size) {
		return abi.Errorf(abi.ErrOutOfHostMemory, "the %s memory that this run shares with others has no %v left", q.name, limits.Bytes(c.size))
	}
	q.used += limits.Bytes(c.size)
	return nil
}

func (c charge) refund() {
	if c.quota.used -= limits.Bytes(c.size); c.quota.budget != nil {
		c.quota.budget.Return(c.size)
	}
}

// askForMemory completes a request, sends it and checks the answer.
func (s *Session) askForMemory(c *context, d *device, request *plugins.Allocation) (plugins.Placement, error) {
	cost := charge{&s.deviceQuota, request.Size}
	if request.Kind == abi.MemHost {
		cost.quota = &s.pinnedQuota
	}
	if err := cost.take(); err != nil {
		return plugins.Placement{}, err
	}
	request.ID, request.Context, request.Device, request.Origin = s.newObjectID(), c.id, d.id, s.caller.Origin()
	placement, err := wire.Allocate.Call(c.backend.Client, *request)
	if err != nil {
		cost.refund()
		return placement, err
	}
	if at := uint64(placement.Address); placement.Address < abi.FirstUSMPtr || at%request.Alignment != 0 || at+request.Size < at {
		distrust("it placed %d bytes, to be aligned to %d, at %#x", request.Size, request.Alignment, at)
	}
	c.backend.charges[request.ID] = cost
	*cost.quota.peak = max(*cost.quota.peak, cost.quota.used)
	return placement, nil
}

func (b *backend) releaseMemory(id plugins.ObjectID) {
	cost := b.charges[id]
	delete(b.charges, id)
	if wire.Release.Send(b.Client, id); cost.quota.budget != nil {
		// Another run may take the memory as soon as it is returned.
		_, _ = wire.Sync.Call(b.Client, wire.None{})
	}
	cost.refund()
}
