//! Devices and contexts.

use crate::call::{c_string, check, first, listing, output, text, Error, Handle, Result};
use crate::{raw::*, Image, Pod};
use std::{mem::size_of, ptr};

/// A device, which lives as long as the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device(pi_device);

impl Device {
    /// Picks the best device, preferring one that runs one of the images.
    pub fn best(images: &[Image]) -> Result<Device> {
        let targets = images.iter().map(|image| c_string(image.target)).collect::<Result<Vec<_>>>()?;
        let targets: Vec<*const u8> = targets.iter().map(|target| target.as_ptr().cast()).collect();
        unsafe { output(|out| pihostDeviceSelect(PI_DEVICE_TYPE_ALL, targets.len() as u32, first(&targets), out)).map(Device) }
    }

    /// Lists the devices of every platform.
    pub fn all() -> Result<Vec<Device>> {
        let mut devices = Vec::new();
        for platform in unsafe { listing(|room, list, count| piPlatformsGet(room, list, count))? } {
            devices
                .extend(unsafe { listing(|room, list, count| piDevicesGet(platform, PI_DEVICE_TYPE_ALL, room, list, count))? });
        }
        Ok(devices.into_iter().map(Device).collect())
    }

    /// Answers a key whose value is a `T`, such as [`PI_DEVICE_INFO_GLOBAL_MEM_SIZE`] as a `u64`.
    pub fn info<T: Pod>(self, key: pi_device_info) -> Result<T> {
        let answer = self.answer(key)?;
        if answer.len() != size_of::<T>() {
            return Err(Error::invalid(format!("the answer to key {key:#x} has {} bytes, not {}", answer.len(), size_of::<T>())));
        }
        Ok(unsafe { answer.as_ptr().cast::<T>().read_unaligned() })
    }

    /// Answers a key whose value is text, such as [`PI_DEVICE_INFO_NAME`].
    pub fn info_text(self, key: pi_device_info) -> Result<String> {
        Ok(text(&self.answer(key)?))
    }

    fn answer(self, key: pi_device_info) -> Result<Vec<u8>> {
        let size = unsafe { output(|size| piDeviceGetInfo(self.0, key, 0, ptr::null_mut(), size))? };
        let mut answer = vec![0u8; size as usize];
        unsafe { check(piDeviceGetInfo(self.0, key, size, answer.as_mut_ptr().cast(), ptr::null_mut()))? };
        Ok(answer)
    }

    /// The handle, for [raw](crate::raw) calls.
    pub fn raw(self) -> pi_device {
        self.0
    }
}

/// What memory, queues and programs belong to. It has one device.
#[derive(Clone)]
pub struct Context {
    handle: Handle,
    device: Device,
}

impl Context {
    /// Makes a context on a device.
    pub fn new(device: Device) -> Result<Context> {
        let create = |out| unsafe { piContextCreate(ptr::null(), 1, &device.0, None, ptr::null_mut(), out) };
        Ok(Context { handle: unsafe { Handle::create(piContextRelease, create)? }, device })
    }

    /// Its device.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The handle, for [raw](crate::raw) calls.
    pub fn raw(&self) -> pi_context {
        self.handle.raw()
    }
}
