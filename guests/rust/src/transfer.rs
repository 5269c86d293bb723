//! Copies to and from ordinary guest memory.

use crate::{raw::pi_usm_ptr, Event, Pod, Queue, Result, Slice};
use std::mem;

/// A pending copy, which owns its guest memory. Dropping it waits for the copy,
/// and forgetting it only leaks the memory.
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<T: Pod> {
    event: Event,
    /// None once the copy is known to be over.
    values: Option<Vec<T>>,
}

impl<T: Pod> Transfer<T> {
    /// What commands can wait for.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits for the copy, and gives the memory back.
    pub fn wait(mut self) -> Result<Vec<T>> {
        let values = mem::take(&mut self.values);
        self.event.outlast().map(|()| values.unwrap_or_default())
    }
}

impl<T: Pod> Drop for Transfer<T> {
    fn drop(&mut self) {
        if self.values.is_some() {
            if let Err(error) = self.event.outlast() {
                // The host reports each failure to one wait only, so it must not end here.
                panic!("a dropped transfer met a failure: {error}");
            }
        }
    }
}

impl Queue {
    /// Copies into a buffer, and waits.
    pub fn write<T: Pod>(&self, to: Slice<T>, from: &[T], after: &[&Event]) -> Result<()> {
        self.copy_in(to, from.as_ptr(), from.len(), after)?.outlast()
    }

    /// Copies out of a buffer, and waits.
    pub fn read<T: Pod>(&self, to: &mut [T], from: Slice<T>, after: &[&Event]) -> Result<()> {
        self.copy_out(to.as_mut_ptr(), to.len(), from, after)?.outlast()
    }

    /// Starts a copy into a buffer.
    pub fn upload<T: Pod>(&self, to: Slice<T>, from: Vec<T>, after: &[&Event]) -> Result<Transfer<T>> {
        Ok(Transfer { event: self.copy_in(to, from.as_ptr(), from.len(), after)?, values: Some(from) })
    }

    /// Starts a copy out of a buffer.
    pub fn download<T: Pod>(&self, mut to: Vec<T>, from: Slice<T>, after: &[&Event]) -> Result<Transfer<T>> {
        Ok(Transfer { event: self.copy_out(to.as_mut_ptr(), to.len(), from, after)?, values: Some(to) })
    }

    fn copy_in<T: Pod>(&self, to: Slice<T>, from: *const T, len: usize, after: &[&Event]) -> Result<Event> {
        self.memcpy::<T>((to.address(), to.len()), (from as usize as pi_usm_ptr, len), [to.uses, None], after)
    }

    fn copy_out<T: Pod>(&self, to: *mut T, len: usize, from: Slice<T>, after: &[&Event]) -> Result<Event> {
        self.memcpy::<T>((to as usize as pi_usm_ptr, len), (from.address(), from.len()), [None, from.uses], after)
    }
}
