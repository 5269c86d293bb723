//! Programs, kernels and their arguments.

use crate::call::{c_string, check, first, output, Handle, Result};
use crate::{memory::Uses, raw::*, Context, Pod, Slice};
use std::{mem::size_of, ptr, slice};

/// Device code for one kind of device.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// Such as "nvptx64" or "spir64".
    pub target: &'a str,
    /// The code.
    pub code: &'a [u8],
}

impl<'a> Image<'a> {
    /// An image for NVIDIA GPUs and the mock.
    pub const fn ptx(code: &'a [u8]) -> Image<'a> {
        Image { target: "nvptx64", code }
    }
}

/// Device code that has been built.
#[derive(Clone)]
pub struct Program(Handle);

impl Program {
    /// Builds the first image that the context's device runs.
    pub fn build(context: &Context, images: &[Image]) -> Result<Program> {
        let device = context.device().raw();
        let targets = images.iter().map(|image| c_string(image.target)).collect::<Result<Vec<_>>>()?;
        let binaries: Vec<_> = targets
            .iter()
            .map(|target| pi_device_binary_struct { Version: 1, Kind: 0, Format: 0, DeviceTargetSpec: target.as_ptr().cast() })
            .collect();
        let binaries: Vec<pi_device_binary> = binaries.iter().map(|binary| binary as pi_device_binary).collect();
        unsafe {
            let chosen = output(|index| piextDeviceSelectBinary(device, first(&binaries), binaries.len() as u32, index))?;
            let code = images[chosen as usize].code;
            let (length, start) = (code.len() as pi_size, code.as_ptr());
            let program = Handle::create(piProgramRelease, |out| {
                piProgramCreateWithBinary(context.raw(), 1, &device, &length, &start, 0, ptr::null_mut(), ptr::null_mut(), out)
            })?;
            check(piProgramBuild(program.raw(), 0, ptr::null(), ptr::null(), None, ptr::null_mut()))?;
            Ok(Program(program))
        }
    }

    /// Finds a kernel, which keeps the program alive.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name)?;
        let handle = unsafe { Handle::create(piKernelRelease, |out| piKernelCreate(self.raw(), name.as_ptr().cast(), out))? };
        let parameters = unsafe {
            output(|count: *mut u32| piKernelGetInfo(handle.raw(), PI_KERNEL_INFO_NUM_ARGS, 4, count.cast(), ptr::null_mut()))?
        };
        Ok(Kernel { handle, parameters })
    }

    /// The handle, for [raw](crate::raw) calls.
    pub fn raw(&self) -> pi_program {
        self.0.raw()
    }
}

/// A function of a program.
#[derive(Clone)]
pub struct Kernel {
    handle: Handle,
    parameters: u32,
}

impl Kernel {
    /// The handle, for [raw](crate::raw) calls.
    pub fn raw(&self) -> pi_kernel {
        self.handle.raw()
    }

    /// Wants every argument, since one left from an earlier launch would use a buffer unseen.
    pub(crate) fn set_args(&self, args: &[Arg]) -> Result<()> {
        let mut index = 0;
        for arg in args {
            let result = match arg.kind {
                Kind::Pointer(address) => unsafe { piextKernelSetArgPointer(self.raw(), index, 8, &address) },
                Kind::Value(bytes) => unsafe { piKernelSetArg(self.raw(), index, bytes.len() as pi_size, bytes.as_ptr().cast()) },
                Kind::Local(size) => unsafe { piKernelSetArg(self.raw(), index, size as pi_size, ptr::null()) },
                Kind::Indirect => continue,
            };
            unsafe { check(result)? };
            index += 1;
        }
        if index < self.parameters {
            let message = format!("the kernel takes {} arguments, and was given {index}", self.parameters);
            return Err(crate::Error { code: PI_ERROR_INVALID_KERNEL_ARGS, message });
        }
        Ok(())
    }
}

/// An argument of a launch. [`Buffer::arg`](crate::Buffer::arg) and [`Slice::arg`] give pointers.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    kind: Kind<'a>,
    pub(crate) uses: Option<&'a Uses>,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    Pointer(pi_usm_ptr),
    Value(&'a [u8]),
    Local(usize),
    Indirect,
}

impl<'a> Arg<'a> {
    pub(crate) fn pointer(address: pi_usm_ptr, uses: Option<&'a Uses>) -> Arg<'a> {
        Arg { kind: Kind::Pointer(address), uses }
    }

    /// A number or a structure, by value.
    pub fn value<T: Pod>(value: &'a T) -> Arg<'a> {
        Arg { kind: Kind::Value(unsafe { slice::from_raw_parts((value as *const T).cast(), size_of::<T>()) }), uses: None }
    }

    /// So many bytes of local memory for each group. The kernel gets their offset.
    pub fn local(size: usize) -> Arg<'a> {
        Arg { kind: Kind::Local(size), uses: None }
    }

    /// Memory that the kernel reaches through a stored address. It fills no parameter.
    pub fn indirect<T: Pod>(memory: Slice<'a, T>) -> Arg<'a> {
        Arg { kind: Kind::Indirect, uses: memory.uses }
    }
}
