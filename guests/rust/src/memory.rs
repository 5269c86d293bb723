//! Unified shared memory.

use crate::call::{check, output, Error, Result};
use crate::{raw::*, Arg, Context, Event};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::{align_of, size_of};
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::Once;
use std::{ptr, slice};

/// A type that a device may read and write.
///
/// # Safety
/// Every pattern of bits must be a valid value, and there must be no padding.
pub unsafe trait Pod: Copy + 'static {}

macro_rules! pod {
    ($($t:ty)*) => { $(unsafe impl Pod for $t {})* };
}
// Not usize, which has 32 bits in a guest and 64 in a kernel.
pod!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
unsafe impl<T: Pod, const N: usize> Pod for [T; N] {}

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// On the device. It has no view.
    Device,
    /// In the guest, where the device can reach it.
    Host,
    /// Wherever it is used.
    Shared,
}

/// For each queue, events after whose success none of its commands uses a buffer.
pub(crate) type Uses = RefCell<BTreeMap<pi_queue, Vec<Event>>>;

/// An allocation of `T`s. New memory is not zeroed. It may be dropped while
/// commands use it, and is then freed after them.
pub struct Buffer<T: Pod> {
    context: Context,
    address: pi_usm_ptr,
    len: usize,
    /// Null for device memory.
    view: *mut T,
    uses: Uses,
}

impl<T: Pod> Buffer<T> {
    /// Allocates `len` elements.
    pub fn new(context: &Context, memory: Memory, len: usize) -> Result<Buffer<T>> {
        let (handle, device) = (context.raw(), context.device().raw());
        let (size, alignment) = (bytes::<T>(len), align_of::<T>() as u32);
        let address = unsafe {
            match memory {
                Memory::Device => output(|out| piextUSMDeviceAlloc(out, handle, device, ptr::null(), size, alignment)),
                Memory::Host => with_storage(size, alignment, |out, at, room| {
                    piextUSMHostAlloc(out, handle, ptr::null(), size, alignment, at, room)
                }),
                Memory::Shared => with_storage(size, alignment, |out, at, room| {
                    piextUSMSharedAlloc(out, handle, device, ptr::null(), size, alignment, at, room)
                }),
            }?
        };
        let mut buffer = Buffer { context: context.clone(), address, len, view: ptr::null_mut(), uses: Uses::default() };
        if memory != Memory::Device {
            let mut view = ptr::null_mut();
            unsafe { check(pihostUSMGetView(handle, address, &mut view))? };
            buffer.view = view.cast();
        }
        Ok(buffer)
    }

    /// Waits for every command that uses the buffer, and lends out its memory
    /// with no copy. No command can be given the buffer while the view is held.
    /// It fails if the last of those commands on a queue has failed.
    pub fn view(&mut self) -> Result<&mut [T]> {
        if self.view.is_null() {
            return Err(Error::invalid("only host and shared memory have a view"));
        }
        // A failure stays on the list: it does not show that the commands before it have ended.
        let uses = self.uses.get_mut();
        uses.values().flatten().try_for_each(Event::wait)?;
        uses.clear();
        Ok(unsafe { slice::from_raw_parts_mut(self.view, self.len) })
    }

    /// All of it, for a command.
    pub fn all(&self) -> Slice<'_, T> {
        let uses = (!self.view.is_null()).then_some(&self.uses);
        Slice { address: self.address, len: self.len, uses, buffer: PhantomData }
    }

    /// Part of it, for a command. Panics if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        self.all().slice(range)
    }

    /// A pointer to it, for a kernel.
    pub fn arg(&self) -> Arg<'_> {
        self.all().arg()
    }
}

impl<T: Pod> Drop for Buffer<T> {
    fn drop(&mut self) {
        unsafe { piextUSMFree(self.context.raw(), self.address) };
        while reclaim(PI_FALSE) {}
    }
}

/// A range of a [`Buffer`].
#[derive(Clone, Copy)]
pub struct Slice<'a, T: Pod> {
    address: pi_usm_ptr,
    len: usize,
    /// Only a view has to wait, so device memory keeps no list.
    pub(crate) uses: Option<&'a Uses>,
    buffer: PhantomData<&'a Buffer<T>>,
}

impl<'a, T: Pod> Slice<'a, T> {
    /// How many elements it has.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The device's address for it, which a kernel can follow from memory or a structure.
    pub fn address(self) -> pi_usm_ptr {
        self.address
    }

    /// Part of it. Panics if the range is out of bounds.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Slice<'a, T> {
        let start = match range.start_bound() {
            Bound::Included(&at) => at as u64,
            Bound::Excluded(&at) => at as u64 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&at) => at as u64 + 1,
            Bound::Excluded(&at) => at as u64,
            Bound::Unbounded => self.len as u64,
        };
        assert!(start <= end && end <= self.len as u64, "the range {start}..{end} is outside {} elements", self.len);
        Slice { address: self.address + bytes::<T>(start as usize), len: (end - start) as usize, ..self }
    }

    /// A pointer to it, for a kernel.
    pub fn arg(self) -> Arg<'a> {
        Arg::pointer(self.address, self.uses)
    }
}

/// Cannot overflow, since both factors have 32 bits.
pub(crate) fn bytes<T>(len: usize) -> pi_size {
    len as pi_size * size_of::<T>() as pi_size
}

// The host hands storage back with no size, which C's allocator does not need.
extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(storage: *mut c_void);
}

/// The host keeps it up to date, which spares most allocations and frees a call.
static RECLAIMABLE: AtomicU32 = AtomicU32::new(0);

/// Frees the storage of one retired allocation, and says whether there was one.
fn reclaim(wait: pi_bool) -> bool {
    if wait == PI_FALSE && RECLAIMABLE.load(Ordering::Relaxed) == 0 {
        return false;
    }
    let mut storage = ptr::null_mut();
    unsafe {
        pihostUSMReclaim(wait, &mut storage);
        let found = !storage.is_null();
        free(storage);
        found
    }
}

/// Gives an allocation its storage. Null leaves it to the host to say what is wrong.
unsafe fn with_storage(
    size: pi_size,
    alignment: u32,
    call: impl FnOnce(*mut pi_usm_ptr, *mut c_void, pi_size) -> pi_result,
) -> Result<pi_usm_ptr> {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| unsafe {
        pihostUSMWatchReclaim(&RECLAIMABLE as *const AtomicU32 as *mut c_void);
    });
    while reclaim(PI_FALSE) {}
    let room = unsafe { output(|room| pihostUSMStorageSize(size, alignment, room))? };
    let mut storage = ptr::null_mut();
    if room != 0 && room <= isize::MAX as pi_size {
        loop {
            storage = unsafe { malloc(room as usize) };
            if !storage.is_null() || !reclaim(PI_TRUE) {
                break;
            }
        }
    }
    let result = unsafe { output(|out| call(out, storage, if storage.is_null() { 0 } else { room })) };
    if result.is_err() {
        unsafe { free(storage) };
    }
    result
}
