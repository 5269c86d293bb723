package check

import (
	"errors"
	"iter"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins/mock/sim"
)

var errAbandoned = errors.New("the launch was abandoned")

// core is a coroutine that runs one kernel after another. It gives control back
// when a kernel ends, and while one waits for memory to change.
type core struct {
	launch *sim.Launch
	memory kernelMemory
	result ptx.Result
	err    error
	waited bool

	resume func() (ended, alive bool)
	stop   func()
}

func newCore() *core {
	c := &core{}
	c.resume, c.stop = iter.Pull(func(yield func(ended bool) bool) {
		abandoned := false
		poll := func(waiting bool) error {
			if abandoned = abandoned || waiting && !yield(false); abandoned {
				return errAbandoned
			}
			return nil
		}
		for {
			c.launch.Poll = poll
			c.result, c.err = c.launch.Kernel.Run(&c.launch.Launch)
			if abandoned || !yield(true) {
				return
			}
		}
	})
	return c
}

func (k *Checker) startKernel(c *command) {
	core := k.spareCore
	if k.spareCore = nil; core == nil {
		core = newCore()
	}
	launch := c.task.launch
	core.launch, core.waited = launch, false
	core.memory = kernelMemory{memory: &k.memory, command: c, device: launch.Memory}
	launch.Memory, launch.Check, launch.Clock = &core.memory, true, k.clock
	c.task.core = core
	k.continueKernel(c)
}

func (k *Checker) continueKernel(c *command) {
	core := c.task.core
	if k.halted != nil {
		k.parked = append(k.parked, c)
		return
	}
	if core.waited {
		k.compareGuest(c)
	}
	if ended, _ := core.resume(); !ended {
		core.waited, k.awaited = true, false
		k.parked = append(k.parked, c)
		return
	}
	result, err, waited := core.result, core.err, core.waited
	if k.spareCore != nil {
		k.spareCore.stop()
	}
	k.spareCore, c.task.core = core, nil
	k.clock = max(k.clock, c.task.order.Times.Start+result.Nanos)

	fault, _ := errors.AsType[*ptx.Fault](err)
	touches := k.touchesOf(result.Footprints, fault)
	if !k.audit(c, touches, waited) {
		return
	}
	if fault != nil {
		if finding, found := k.faultFinding(c, fault); found {
			k.suspect(finding)
			return
		}
	}
	for _, warning := range result.Warnings {
		if a := k.faultedAllocation(warning); a.blank() && writesOnlyViews(touches) {
			k.suspect(kernelCopyOutFinding(c, a, warning))
			return
		}
		finding, _ := k.faultFinding(c, warning)
		k.warn(c, warning.Line, finding)
	}
	if err != nil {
		// A trap or the like is no finding: it ruins the context, as on hardware.
		k.ruined = true
		_, err = k.relay.capture(c.task.order, err)
	}
	k.earnWatching(touches)
	k.conclude(c, touches, err)
}

func writesOnlyViews(touches iter.Seq[touch]) bool {
	for t := range touches {
		if t.access != ptx.Read && !t.allocation.visible {
			return false
		}
	}
	return true
}

// touchesOf lists what a launch touched, with the load that it stopped at if that read unwritten memory.
func (k *Checker) touchesOf(footprints []ptx.Footprint, fault *ptx.Fault) iter.Seq[touch] {
	return func(yield func(touch) bool) {
		for _, footprint := range footprints {
			a, owned := footprint.Region.Owner.(*allocation)
			if !owned {
				a = k.locate(footprint.Region.Base)
			}
			each := func(ranges []ptx.Range, access ptx.Access, listens bool) bool {
				for _, r := range ranges {
					if !yield(touch{a, span{r.Start, r.End}, access, r.Example, listens}) {
						return false
					}
				}
				return true
			}
			if !each(footprint.Reads, ptx.Read, false) || !each(footprint.Atomics, ptx.Atomic, false) ||
				!each(footprint.Writes, ptx.Write, false) || !each(footprint.AtomicReads, ptx.Read, true) {
				return
			}
		}
		if a := k.faultedAllocation(fault); a != nil && fault.Kind == ptx.UnwrittenUse {
			yield(touch{allocation: a, span: a.faulted(fault), access: ptx.Read, site: fault.Other})
		}
	}
}
