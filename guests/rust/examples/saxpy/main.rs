//! Adds a multiple of a vector in device memory to one in shared memory.

use pihost::{Arg, Buffer, Context, Device, Image, Items, Memory, Program, Queue};

const IMAGES: &[Image] = &[Image::ptx(include_bytes!("kernel.ptx"))];
const N: usize = 1 << 12;

fn main() -> pihost::Result<()> {
    let context = Context::new(Device::best(IMAGES)?)?;
    let queue = Queue::new(&context)?;
    let saxpy = Program::build(&context, IMAGES)?.kernel("saxpy")?;

    let x = Buffer::<f32>::new(&context, Memory::Device, N)?;
    let upload = queue.upload(x.all(), (0..N).map(|i| i as f32).collect(), &[])?;
    let mut y = Buffer::<f32>::new(&context, Memory::Shared, N)?;
    y.view()?.fill(1.0);

    // SAFETY: each of the N items touches one element of x and one of y.
    unsafe { queue.launch(&saxpy, Items::new([N]), &[Arg::value(&2f32), x.arg(), y.arg()], &[])? };

    let results = y.view()?; // waits for the launch
    for (result, input) in results.iter().zip(upload.wait()?) {
        assert_eq!(*result, 2.0 * input + 1.0);
    }
    println!("scaled {N} numbers: the last is {}", results[N - 1]);
    Ok(())
}
