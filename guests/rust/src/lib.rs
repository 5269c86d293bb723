//! The Rust SDK for pihost guests, which are built for WASI preview 1.
//!
//! Safe code cannot race with a device:
//! - [`Buffer::view`] borrows the buffer, and first waits for the commands that use it.
//! - A pending copy owns its guest memory until it ends: see [`Transfer`].
//! - [`Queue::launch`] is `unsafe`, because nothing checks a kernel's own code.
//!
//! Dropping an object releases it. [`raw`] has every call of the ABI.
#![warn(missing_docs)]
#![deny(unsafe_op_in_unsafe_fn)]

mod call;
mod device;
mod event;
mod memory;
mod program;
mod queue;
#[rustfmt::skip]
pub mod raw;
mod transfer;

pub use call::{check, Error, Result};
pub use device::{Context, Device};
pub use event::{Event, UserEvent};
pub use memory::{Buffer, Memory, Pod, Slice};
pub use program::{Arg, Image, Kernel, Program};
pub use queue::{Items, Queue};
pub use transfer::Transfer;
