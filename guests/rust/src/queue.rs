//! Queues and their commands.

use crate::call::{check, first, Error, Handle, Result};
use crate::memory::{bytes, Uses};
use crate::{raw::*, Arg, Context, Event, Kernel, Pod, Slice};
use std::{mem::size_of, ptr};

/// The work-items of a launch, in one to three dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Items<const N: usize> {
    global: [pi_size; N],
    group: Option<[pi_size; N]>,
}

impl<const N: usize> Items<N> {
    /// So many items in each dimension, in groups that pihost chooses.
    pub fn new(global: [usize; N]) -> Items<N> {
        Items { global: global.map(|size| size as pi_size), group: None }
    }

    /// The same items in groups of a given size.
    pub fn in_groups(self, group: [usize; N]) -> Items<N> {
        Items { group: Some(group.map(|size| size as pi_size)), ..self }
    }
}

/// A queue. Each command takes the events to wait for, and returns its own.
#[derive(Clone)]
pub struct Queue {
    handle: Handle,
    in_order: bool,
}

impl Queue {
    /// Makes an in-order queue.
    pub fn new(context: &Context) -> Result<Queue> {
        Queue::with_flags(context, 0)
    }

    /// Makes a queue with flags such as [`PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE`].
    pub fn with_flags(context: &Context, flags: pi_queue_properties) -> Result<Queue> {
        if flags & PI_EXT_ONEAPI_QUEUE_FLAG_DISCARD_EVENTS != 0 {
            return Err(Error::invalid("a queue cannot discard events: views and copies wait for them"));
        }
        let handle =
            unsafe { Handle::create(piQueueRelease, |out| piQueueCreate(context.raw(), context.device().raw(), flags, out))? };
        Ok(Queue { handle, in_order: flags & PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 })
    }

    /// Runs a kernel.
    ///
    /// # Safety
    /// The kernel must touch no memory outside the buffers in `args`, which
    /// include those given as [`Arg::indirect`].
    pub unsafe fn launch<const N: usize>(
        &self,
        kernel: &Kernel,
        items: Items<N>,
        args: &[Arg],
        after: &[&Event],
    ) -> Result<Event> {
        kernel.set_args(args)?;
        let group = items.group.as_ref().map_or(ptr::null(), |group| group.as_ptr());
        self.enqueue(args.iter().map(|arg| arg.uses), after, |count, list, out| unsafe {
            piEnqueueKernelLaunch(self.raw(), kernel.raw(), N as u32, ptr::null(), items.global.as_ptr(), group, count, list, out)
        })
    }

    /// Copies between buffers. The ranges must be of one length, and not overlap.
    pub fn copy<T: Pod>(&self, to: Slice<T>, from: Slice<T>, after: &[&Event]) -> Result<Event> {
        self.memcpy::<T>((to.address(), to.len()), (from.address(), from.len()), [to.uses, from.uses], after)
    }

    /// Sets every element to `value`.
    pub fn fill<T: Pod>(&self, to: Slice<T>, value: T, after: &[&Event]) -> Result<Event> {
        let pattern = (&value as *const T).cast();
        self.enqueue([to.uses], after, |count, list, out| unsafe {
            piextUSMEnqueueFill(
                self.raw(),
                to.address(),
                pattern,
                size_of::<T>() as pi_size,
                bytes::<T>(to.len()),
                count,
                list,
                out,
            )
        })
    }

    /// Hints that the device will soon use a range.
    pub fn prefetch<T: Pod>(&self, range: Slice<T>, after: &[&Event]) -> Result<Event> {
        self.enqueue([range.uses], after, |count, list, out| unsafe {
            piextUSMEnqueuePrefetch(self.raw(), range.address(), bytes::<T>(range.len()), 0, count, list, out)
        })
    }

    /// Hints how a range will be used.
    pub fn advise<T: Pod>(&self, range: Slice<T>, advice: pi_mem_advice) -> Result<Event> {
        self.enqueue([range.uses], &[], |_, _, out| unsafe {
            piextUSMEnqueueMemAdvise(self.raw(), range.address(), bytes::<T>(range.len()), advice, out)
        })
    }

    /// Makes an event that follows `after`, or all earlier commands if that is empty.
    pub fn marker(&self, after: &[&Event]) -> Result<Event> {
        self.enqueue([], after, |count, list, out| unsafe { piEnqueueEventsWait(self.raw(), count, list, out) })
    }

    /// Is a marker that also holds back all later commands.
    pub fn barrier(&self, after: &[&Event]) -> Result<Event> {
        self.enqueue([], after, |count, list, out| unsafe { piEnqueueEventsWaitWithBarrier(self.raw(), count, list, out) })
    }

    /// Waits for every command.
    pub fn finish(&self) -> Result<()> {
        unsafe { check(piQueueFinish(self.raw())) }
    }

    /// The handle, for [raw](crate::raw) calls.
    pub fn raw(&self) -> pi_queue {
        self.handle.raw()
    }

    /// Each end is an address and a number of elements.
    pub(crate) fn memcpy<T>(
        &self,
        to: (pi_usm_ptr, usize),
        from: (pi_usm_ptr, usize),
        uses: [Option<&Uses>; 2],
        after: &[&Event],
    ) -> Result<Event> {
        if to.1 != from.1 {
            return Err(Error::invalid(format!("cannot copy {} elements into {}", from.1, to.1)));
        }
        self.enqueue(uses, after, |count, list, out| unsafe {
            piextUSMEnqueueMemcpy(self.raw(), PI_FALSE, to.0, from.0, bytes::<T>(to.1), count, list, out)
        })
    }

    fn enqueue<'a>(
        &self,
        uses: impl IntoIterator<Item = Option<&'a Uses>>,
        after: &[&Event],
        call: impl FnOnce(u32, *const pi_event, *mut pi_event) -> pi_result,
    ) -> Result<Event> {
        let list: Vec<pi_event> = after.iter().map(|event| event.raw()).collect();
        let event = unsafe { Event::create(|out| call(list.len() as u32, first(&list), out))? };
        for uses in uses.into_iter().flatten() {
            self.note_use(uses.borrow_mut().entry(self.raw()).or_default(), &event);
        }
        Ok(event)
    }

    /// Adds a command to those of this queue that use a buffer, and keeps the list short.
    fn note_use(&self, uses: &mut Vec<Event>, event: &Event) {
        const MOST: usize = 256;
        if self.in_order {
            uses.clear();
        } else if uses.len() >= MOST {
            if let Ok(joined) = self.marker(&uses.iter().collect::<Vec<_>>()) {
                *uses = vec![joined];
            }
        }
        uses.push(event.clone());
    }
}
