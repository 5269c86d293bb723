package cuda

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// concurrentAdvice names the device, which must then have concurrent managed access.
	concurrentAdvice = abi.AdviceSetPreferredLocation | abi.AdviceUnsetPreferredLocation |
		abi.AdviceSetAccessedBy | abi.AdviceUnsetAccessedBy
	locationAdvice = abi.AdviceSetPreferredLocation | abi.AdviceUnsetPreferredLocation |
		abi.AdviceSetPreferredLocationHost | abi.AdviceUnsetPreferredLocationHost
	resetAdvice = abi.AdviceUnsetReadMostly | abi.AdviceUnsetPreferredLocation | abi.AdviceUnsetAccessedBy

	noConcurrentAccess = "the device has no concurrent managed access"
)

var adviceCalls = [...]struct {
	bit    abi.Advice
	advice driver.Advice
	onHost bool
}{
	{abi.AdviceSetReadMostly, driver.AdviseSetReadMostly, false},
	{abi.AdviceUnsetReadMostly, driver.AdviseUnsetReadMostly, false},
	{abi.AdviceSetPreferredLocation, driver.AdviseSetPreferredLocation, false},
	{abi.AdviceUnsetPreferredLocation, driver.AdviseUnsetPreferredLocation, false},
	{abi.AdviceSetAccessedBy, driver.AdviseSetAccessedBy, false},
	{abi.AdviceUnsetAccessedBy, driver.AdviseUnsetAccessedBy, false},
	{abi.AdviceSetPreferredLocationHost, driver.AdviseSetPreferredLocation, true},
	{abi.AdviceUnsetPreferredLocationHost, driver.AdviseUnsetPreferredLocation, true},
	{abi.AdviceSetAccessedByHost, driver.AdviseSetAccessedBy, true},
	{abi.AdviceUnsetAccessedByHost, driver.AdviseUnsetAccessedBy, true},
}

func (b *Backend) ignore(hint, cause string) { b.host.Warn(hint + " ignored: " + cause) }

func (b *Backend) lacksConcurrentAccess(d *device) bool {
	return !d.concurrentManaged && b.guards(fix.HintConcurrentAccess)
}

// takesHint reports whether a hint on this memory should go to the driver, and warns if not.
func (b *Backend) takesHint(d *device, hint string, target plugins.Region) (bool, error) {
	if target.InGuest() {
		b.ignore(hint, "ordinary guest memory is not managed memory")
		return false, nil
	}
	if !b.guards(fix.HintManagedOnly) {
		return true, nil
	}
	managed, err := b.driver.PointerIsManaged(d.ctx, driver.Ptr(target.Address))
	switch {
	case err != nil || managed:
	case target.Kind == abi.MemShared:
		b.ignore(hint, "this shared allocation stays in host memory, and is not managed memory")
	default:
		b.ignore(hint, "host and device allocations are not managed memory")
	}
	return managed, err
}

// encodeHint adds a prefetch to the batch, or gives advice.
func (b *Backend) encodeHint(d *device, cmd *plugins.Command) error {
	if cmd.Op == plugins.OpAdvise {
		return b.advise(d, cmd)
	}
	target := driver.Ptr(cmd.Dst.Address)
	if b.mirrorAt(target) != nil {
		return nil
	}
	if b.lacksConcurrentAccess(d) {
		b.ignore("prefetch", noConcurrentAccess)
		return nil
	}
	taken, err := b.takesHint(d, "prefetch", cmd.Dst)
	if taken {
		b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpPrefetch, Dst: target, Width: cmd.Width, Value: uint32(d.ordinal)})
	}
	return err
}

// advise acts at once: the driver takes advice outside any stream.
func (b *Backend) advise(d *device, cmd *plugins.Command) error {
	target, advice := driver.Ptr(cmd.Dst.Address), cmd.Advice
	if a := b.mirrorAt(target); a != nil {
		if advice&^locationAdvice != 0 {
			b.ignore("advice", "mirrored shared memory follows only advice on its preferred location")
		}
		if cmd.Width != a.Size && (advice&locationAdvice != 0 || advice == abi.AdviceReset) {
			b.ignore("advice", "mirrored shared memory moves only if the advice covers the whole allocation")
		}
		return nil
	}
	if b.lacksConcurrentAccess(d) && (advice == abi.AdviceReset || advice&concurrentAdvice != 0) {
		b.ignore("advice", noConcurrentAccess)
		if advice &^= concurrentAdvice; advice == 0 {
			return nil
		}
	}
	if taken, err := b.takesHint(d, "advice", cmd.Dst); !taken {
		return err
	}
	if advice == abi.AdviceReset {
		if !b.guards(fix.AdviceReset) {
			return b.driver.MemAdvise(d.ctx, target, cmd.Width, driver.Advice(advice), d.ordinal)
		}
		advice = resetAdvice
	}
	for _, call := range adviceCalls {
		if advice&call.bit == 0 {
			continue
		}
		advice &^= call.bit
		location := d.ordinal
		if call.onHost {
			location = driver.CPU
		}
		if err := b.driver.MemAdvise(d.ctx, target, cmd.Width, call.advice, location); err != nil {
			return err
		}
	}
	if advice != 0 {
		b.ignore("advice", "CUDA has no "+advice.String())
	}
	return nil
}
