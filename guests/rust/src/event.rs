//! Events and callbacks.

use crate::call::{check, output, Error, Handle, Result};
use crate::{raw::*, Context};
use std::{ffi::c_void, ptr};

/// The end of a command.
#[derive(Clone)]
pub struct Event(Handle);

impl Event {
    pub(crate) unsafe fn create(call: impl FnOnce(*mut pi_event) -> pi_result) -> Result<Event> {
        unsafe { Handle::create(piEventRelease, call).map(Event) }
    }

    /// Waits for the command. The error may be that of an earlier one which no wait has reported.
    pub fn wait(&self) -> Result<()> {
        unsafe { check(piEventsWait(1, &self.raw())) }
    }

    /// Says whether the command has completed or failed, without waiting.
    pub fn has_ended(&self) -> Result<bool> {
        let key = PI_EVENT_INFO_COMMAND_EXECUTION_STATUS;
        let status =
            unsafe { output(|status: *mut pi_event_status| piEventGetInfo(self.raw(), key, 4, status.cast(), ptr::null_mut()))? };
        Ok(status <= PI_EVENT_COMPLETE)
    }

    /// Waits, then gives a time in nanoseconds such as [`PI_PROFILING_INFO_COMMAND_END`].
    /// The queue needs [`PI_QUEUE_FLAG_PROFILING_ENABLE`].
    pub fn time(&self, key: pi_profiling_info) -> Result<u64> {
        unsafe { output(|time: *mut u64| piEventGetProfilingInfo(self.raw(), key, 8, time.cast(), ptr::null_mut())) }
    }

    /// Has `callback` run once the command has ended, inside a later call that waits or polls.
    pub fn on_end<F: FnOnce(Result<()>) + 'static>(&self, callback: F) -> Result<()> {
        unsafe extern "C" fn notify<F: FnOnce(Result<()>)>(_: pi_event, status: pi_int32, callback: *mut c_void) {
            let callback = unsafe { Box::from_raw(callback.cast::<F>()) };
            callback(if status < 0 { Err(Error { code: status, message: "the command failed".into() }) } else { Ok(()) });
        }
        let callback = Box::into_raw(Box::new(callback));
        let result = unsafe { check(piEventSetCallback(self.raw(), PI_EVENT_COMPLETE, Some(notify::<F>), callback.cast())) };
        if result.is_err() {
            drop(unsafe { Box::from_raw(callback) });
        }
        result
    }

    /// The handle, for [raw](crate::raw) calls.
    pub fn raw(&self) -> pi_event {
        self.0.raw()
    }

    /// Like `wait`, but the command is sure to be over even on an error, so its memory can be let go.
    pub(crate) fn outlast(&self) -> Result<()> {
        let result = self.wait();
        if let Err(error) = &result {
            if self.has_ended() != Ok(true) {
                eprintln!("cannot wait for a command that uses guest memory: {error}");
                std::process::abort();
            }
        }
        result
    }
}

/// An event that the guest completes. Dropping it before then fails the commands that wait for it.
pub struct UserEvent {
    event: Event,
    completed: bool,
}

impl UserEvent {
    /// Makes a pending event.
    pub fn new(context: &Context) -> Result<UserEvent> {
        Ok(UserEvent { event: unsafe { Event::create(|out| pihostUserEventCreate(context.raw(), out))? }, completed: false })
    }

    /// What commands can wait for.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Lets the commands that wait for it run.
    pub fn complete(mut self) -> Result<()> {
        self.completed = true;
        unsafe { check(piEventSetStatus(self.event.raw(), PI_EVENT_COMPLETE)) }
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if !self.completed {
            let _ = unsafe { check(piEventSetStatus(self.event.raw(), PI_ERROR_INVALID_EVENT)) };
        }
    }
}
