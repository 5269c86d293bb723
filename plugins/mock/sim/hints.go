package sim

import "github.com/pihost/pihost/plugins/cuda/driver"

// A hint changes only where pages live, which the simulation does not model.
// What it models is which hints the driver refuses.

// PointerIsManaged implements [driver.Memory].
func (d *Driver) PointerIsManaged(ctx driver.Context, ptr driver.Ptr) (bool, error) {
	const call = "cuPointerGetAttribute"
	if _, err := d.enter(call, ctx); err != nil {
		return false, err
	}
	m := d.space.find(ptr)
	if m == nil {
		return false, refuse(call, driver.ErrInvalidValue, "%#x is in no allocation", ptr)
	}
	return m.kind == managedMemory, nil
}

// MemAdvise implements [driver.Memory].
func (d *Driver) MemAdvise(ctx driver.Context, ptr driver.Ptr, size uint64, advice driver.Advice, location driver.Device) error {
	const call = "cuMemAdvise"
	if _, err := d.enter(call, ctx); err != nil {
		return err
	}
	if advice < driver.AdviseSetReadMostly || advice > driver.AdviseUnsetAccessedBy {
		return refuse(call, driver.ErrInvalidValue, "there is no advice %d", advice)
	}
	if err := d.checkManaged(call, ptr, size); err != nil {
		return err
	}
	switch advice {
	case driver.AdviseSetPreferredLocation, driver.AdviseSetAccessedBy:
		return d.checkLocation(call, location)
	case driver.AdviseUnsetAccessedBy:
		if location != driver.CPU {
			_, err := d.device(call, location)
			return err
		}
	}
	return nil
}

func (d *Driver) checkPrefetch(c *context, op *driver.Op) error {
	call := op.Kind.String()
	if err := d.checkManaged(call, op.Dst, op.Width); err != nil {
		return err
	}
	if err := d.checkLocation(call, driver.Device(op.Value)); err != nil {
		return err
	}
	return d.checkLocation(call, c.ordinal)
}

func (d *Driver) checkManaged(call string, ptr driver.Ptr, size uint64) error {
	switch m := d.space.find(ptr); {
	case m == nil || m.kind != managedMemory:
		return refuse(call, driver.ErrInvalidValue, "the memory is not managed")
	case size == 0 || size > uint64(m.end()-ptr):
		return refuse(call, driver.ErrInvalidValue, "%d bytes at %#x are not a part of one allocation", size, ptr)
	}
	return nil
}

// checkLocation checks that managed pages can move to a place.
func (d *Driver) checkLocation(call string, location driver.Device) error {
	if location == driver.CPU {
		return nil
	}
	target, err := d.device(call, location)
	if err == nil && !target.has(driver.AttrConcurrentManagedAccess) {
		return refuse(call, driver.ErrInvalidDevice, "device %d lacks concurrent managed access", location)
	}
	return err
}
