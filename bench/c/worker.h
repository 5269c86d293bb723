// What the workloads share. bench/internal/job describes jobs, data and digests.
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include "device.h"

typedef struct {
  char workload[16], mode[16];
  uint32_t rounds, count, size, param;
  memory_kind from, to;
} job;

extern const char *ptx;
extern program kernels;
// An in-order queue, for the work around a timed round.
extern queue chores;

bool has_mode(const job *, const char *mode);

// The data repeats after PERIOD words. data_at(i) may be read for PERIOD words.
enum { PERIOD = 65521 };
const uint32_t *data_at(uint32_t index);

// Makes a buffer of at least size bytes, plus a margin that shows overruns, full of data from an index.
memory buffer_create(memory_kind, size_t size, uint32_t index);
void buffer_reset(memory *, uint32_t index);
void buffer_free(memory);

void absorb_word(uint64_t);
void absorb_buffer(memory *);
// Absorbs a large buffer whole only after the last round, and its end after the others.
void absorb_round(const job *, uint32_t round, memory *);

// Gives the place for a command's event, which is released HELD commands later.
enum { HELD = 64 };
event *hold(void);
void start_round(void);
// Waits for the queue, releases the events that are held, and stops the clock.
void end_round(queue);

void run_launch(const job *);
void run_replay(const job *);
void run_copy(const job *);
void run_fill(const job *);
void run_alloc(const job *);
void run_query(const job *);
void run_global(const job *);
void run_share(const job *);
void run_cg(const job *);
void run_stencil(const job *);
void run_pipeline(const job *);

#endif
