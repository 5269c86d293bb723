// The thin layer under the workloads. side_pi.c implements it with pihost's ABI, and
// side_driver.c with the CUDA driver, the way upstream's adapter does. A failure ends the process.
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GROUP = 256 };

typedef uint64_t address;
typedef uintptr_t queue, program, kernel, event, recording;
#define NO_EVENT ((event)0)

typedef enum { DEVICE, HOST, SHARED, HEAP } memory_kind;
typedef enum { IN_ORDER, OUT_OF_ORDER, PROFILING } queue_kind;

typedef struct {
  memory_kind kind;
  size_t size;
  address at;
  void *view; // see memory_view
} memory;

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Returns the device's name.
const char *device_open(void);
void device_close(void);
uint32_t device_max_group(void);

program program_build(const char *ptx);
void program_release(program);
kernel kernel_create(program, const char *name);
void kernel_release(kernel);
void set_pointer(kernel, unsigned index, address);
void set_word(kernel, unsigned index, uint32_t);

queue queue_create(queue_kind);
void queue_finish(queue);
void queue_release(queue);

// Allocates any kind but HEAP.
memory usm_alloc(memory_kind, size_t size);
void usm_free(memory);
address usm_base(address inside);
// Gives the CPU's pointer to memory of any kind but DEVICE.
void *memory_view(memory *);
// Shared memory changes hands by itself under PI. Its native stand-in, device memory, needs copies.
void shared_to_device(queue, memory *);
void shared_to_host(queue, memory *);

// A command waits for `after`, if there is one, and puts its event in `done`, if that is not null.
void launch(queue, kernel, uint32_t items, event after, event *done);
void copy(queue, bool blocking, address to, address from, size_t size, event after, event *done);
void copy_rows(queue, address to, address from, size_t pitch, size_t width, size_t height, event *done);
void fill(queue, address, const void *pattern, size_t pattern_size, size_t size, event *done);
void barrier(queue, event *done);
void prefetch(queue, address, size_t size, event *done);
void advise(queue, address, size_t size, event *done);
void write_global(queue, program, const char *name, address from, size_t size, event *done);
// Blocks.
void read_global(queue, program, const char *name, address to, size_t size, event *done);

// A recording is a chain of launches, for the queue that it was begun on.
recording recording_begin(queue);
void recording_add(recording, kernel, uint32_t items);
void recording_end(recording);
void recording_replay(recording, event *done);
void recording_release(recording);

void event_wait(event);
bool event_is_complete(event);
// Waits for a command of a PROFILING queue, and gives the time that it took.
uint64_t event_nanoseconds(event);
void event_release(event);

#endif
