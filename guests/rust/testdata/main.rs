use pihost::{raw::*, *};
use std::{cell::Cell, rc::Rc};

const IMAGES: &[Image] = &[Image { target: "none", code: b"?" }, Image::ptx(include_bytes!("kernel.ptx"))];
const N: usize = 512;

fn code<T>(result: Result<T>) -> pi_result {
    result.err().map_or(PI_SUCCESS, |error| error.code)
}

fn a_view_waits_for_every_queue(context: &Context) -> Result<()> {
    let unordered = Queue::with_flags(context, PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let ordered = Queue::new(context)?;
    for memory in [Memory::Host, Memory::Shared] {
        let mut buffer = Buffer::<u32>::new(context, memory, 2 * N)?;
        for i in 0..N {
            unordered.fill(buffer.slice(i..=i), i as u32, &[])?;
            ordered.fill(buffer.slice(N..).slice(i..i + 1), (N + i) as u32, &[])?;
        }
        assert!(buffer.view()?.iter().copied().eq(0..2 * N as u32));
    }
    Ok(())
}

fn a_launch_takes_all_its_arguments(context: &Context, queue: &Queue) -> Result<()> {
    let saxpy = Program::build(context, IMAGES)?.kernel("saxpy")?;
    let x = Buffer::new(context, Memory::Device, N)?;
    let mut y = Buffer::new(context, Memory::Shared, N)?;
    queue.write(x.all(), &[3f32; N], &[])?;
    y.view()?.fill(1f32);
    let (items, address) = (Items::new([N]).in_groups([64]), y.all().address());
    unsafe {
        queue.launch(&saxpy, items, &[Arg::value(&2f32), x.arg(), Arg::value(&address), Arg::indirect(y.all())], &[])?;
        assert_eq!(code(queue.launch(&saxpy, items, &[Arg::value(&2f32), x.arg()], &[])), PI_ERROR_INVALID_KERNEL_ARGS);
    }
    assert_eq!(y.view()?, [7.0; N]);
    Ok(())
}

fn a_callback_opens_a_gate(context: &Context, queue: &Queue) -> Result<()> {
    let (from, to) = (Buffer::new(context, Memory::Device, N)?, Buffer::new(context, Memory::Device, N)?);
    let (gate, called) = (UserEvent::new(context)?, Rc::new(Cell::new(false)));
    let upload = queue.upload(from.all(), vec![9u8; N], &[])?;
    queue.copy(to.all(), from.all(), &[gate.event()])?;
    let download = queue.download(vec![0; N], to.all(), &[])?;
    assert!(!download.event().has_ended()?);
    let flag = called.clone();
    upload.event().on_end(move |result| flag.set(result.and(gate.complete()).is_ok()))?;
    assert_eq!(download.wait()?, [9; N]);
    assert!(called.get());
    Ok(())
}

fn a_dropped_gate_fails_its_commands(context: &Context) -> Result<()> {
    let queue = Queue::new(context)?;
    let mut buffer = Buffer::<u8>::new(context, Memory::Host, N)?;
    queue.fill(buffer.all(), 1, &[UserEvent::new(context)?.event()])?;
    for _ in 0..2 {
        assert_eq!(code(buffer.view()), PI_ERROR_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
    Ok(())
}

fn bad_arguments_are_errors(context: &Context, queue: &Queue) -> Result<()> {
    let mut buffer = Buffer::<u8>::new(context, Memory::Device, N)?;
    assert_eq!(code(buffer.view()), PI_ERROR_INVALID_VALUE);
    assert_eq!(code(queue.read(&mut [0; 1], buffer.all(), &[])), PI_ERROR_INVALID_VALUE);
    assert_eq!(code(context.device().info::<u8>(PI_DEVICE_INFO_GLOBAL_MEM_SIZE)), PI_ERROR_INVALID_VALUE);
    assert_ne!(code(Buffer::<u64>::new(context, Memory::Host, usize::MAX)), PI_SUCCESS);
    let error = Program::build(context, IMAGES)?.kernel("absent").err().unwrap();
    assert!(error.message.contains("absent"), "{error}");
    queue.write(buffer.slice(..0), &[], &[])
}

fn storage_is_reused(context: &Context) -> Result<()> {
    // More than a guest's memory holds.
    (0..80).try_for_each(|_| Buffer::<u8>::new(context, Memory::Host, 64 << 20).map(drop))
}

fn main() -> Result<()> {
    let device = Device::best(IMAGES)?;
    assert!(Device::all()?.contains(&device));
    assert!(device.info::<u64>(PI_DEVICE_INFO_GLOBAL_MEM_SIZE)? > 1 << 30);
    assert!(device.info_text(PI_DEVICE_INFO_NAME)?.starts_with("NVIDIA"));
    let context = Context::new(device)?;
    let queue = Queue::with_flags(&context, PI_QUEUE_FLAG_PROFILING_ENABLE)?;
    let barrier = queue.barrier(&[])?;
    assert!(barrier.time(PI_PROFILING_INFO_COMMAND_START)? <= barrier.time(PI_PROFILING_INFO_COMMAND_END)?);

    a_view_waits_for_every_queue(&context)?;
    a_launch_takes_all_its_arguments(&context, &queue)?;
    a_callback_opens_a_gate(&context, &queue)?;
    a_dropped_gate_fails_its_commands(&context)?;
    bad_arguments_are_errors(&context, &queue)?;
    storage_is_reused(&context)?;
    println!("passed");
    Ok(())
}
