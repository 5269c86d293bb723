//! Results, and what all calls share.

use crate::raw::*;
use std::{ffi::CString, fmt, ptr, rc::Rc};

/// A result code, with the host's explanation.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    /// Such as [`PI_ERROR_INVALID_VALUE`].
    pub code: pi_result,
    /// What went wrong.
    pub message: String,
}

/// What a call returns.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Error {
        Error { code: PI_ERROR_INVALID_VALUE, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// This is the form in which `main` prints an error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.message, self.code)
    }
}

impl std::error::Error for Error {}

/// Turns the result of a [raw](crate::raw) call into a [`Result`]. If it is a
/// ticket, this runs the callbacks that are due and resumes the call.
///
/// # Safety
/// `result` must be from the latest call, whose outputs must still be valid.
#[inline]
pub unsafe fn check(result: pi_result) -> Result<()> {
    if result == PI_SUCCESS {
        return Ok(());
    }
    unsafe { settle(result) }
}

#[cold]
unsafe fn settle(mut result: pi_result) -> Result<()> {
    while result > 0 {
        let mut due = pihost_callback { event: 0, status: 0, notify: None, user_data: ptr::null_mut() };
        while let (PI_SUCCESS, Some(notify)) = (unsafe { pihostTakeCallback(&mut due) }, due.notify) {
            unsafe { notify(due.event, due.status, due.user_data) };
        }
        result = unsafe { pihostResumeWait(result) };
    }
    if result == PI_SUCCESS {
        return Ok(());
    }
    let mut message = [0; 4096];
    unsafe { piPluginGetLastError(message.as_mut_ptr(), message.len() as pi_size) };
    Err(Error { code: result, message: text(&message) })
}

/// Returns what a call writes to its one output.
pub(crate) unsafe fn output<T: Default>(call: impl FnOnce(*mut T) -> pi_result) -> Result<T> {
    let mut value = T::default();
    unsafe { check(call(&mut value))? };
    Ok(value)
}

/// Asks how many handles there are, then for the handles.
pub(crate) unsafe fn listing(call: impl Fn(u32, *mut u32, *mut u32) -> pi_result) -> Result<Vec<u32>> {
    let count = unsafe { output(|count| call(0, ptr::null_mut(), count))? };
    let mut handles = vec![0; count as usize];
    if count > 0 {
        unsafe { check(call(count, handles.as_mut_ptr(), ptr::null_mut()))? };
    }
    Ok(handles)
}

/// Points at a list as the host wants it: null if it is empty.
pub(crate) fn first<T>(list: &[T]) -> *const T {
    if list.is_empty() {
        ptr::null()
    } else {
        list.as_ptr()
    }
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

pub(crate) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::invalid(format!("{text:?} holds a NUL")))
}

/// One reference of the host's, which its clones share.
#[derive(Clone)]
pub(crate) struct Handle(Rc<Reference>);

struct Reference {
    handle: u32,
    release: unsafe extern "C" fn(u32) -> pi_result,
}

impl Handle {
    /// Owns what a call creates.
    pub unsafe fn create(
        release: unsafe extern "C" fn(u32) -> pi_result,
        call: impl FnOnce(*mut u32) -> pi_result,
    ) -> Result<Handle> {
        Ok(Handle(Rc::new(Reference { handle: unsafe { output(call)? }, release })))
    }

    pub fn raw(&self) -> u32 {
        self.0.handle
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        unsafe { (self.release)(self.handle) };
    }
}
