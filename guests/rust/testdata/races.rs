use pihost::*;

fn command_on_a_viewed_buffer(queue: &Queue, mut buffer: Buffer<u32>) -> Result<u32> {
    let view = buffer.view()?;
    queue.fill(buffer.all(), 1, &[])?; // refused
    Ok(view[0])
}

fn view_of_a_freed_buffer(mut buffer: Buffer<u32>) -> Result<u32> {
    let view = buffer.view()?;
    drop(buffer); // refused
    Ok(view[0])
}

fn read_during_a_copy(queue: &Queue, buffer: Buffer<u32>, values: Vec<u32>) -> Result<u32> {
    std::mem::forget(queue.download(values, buffer.all(), &[])?);
    Ok(values[0]) // refused
}

fn callback_that_borrows(event: Event, count: &mut u32) -> Result<()> {
    event.on_end(|_| *count += 1) // refused
}

fn main() {}
