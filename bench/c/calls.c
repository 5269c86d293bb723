// Workloads that repeat one kind of call. bench/internal/job says what each field of a job means.
#include <string.h>

#include "worker.h"

static void launch_step(queue q, kernel k, address at, uint32_t items, uint32_t arg, event after, event *done) {
  set_pointer(k, 0, at);
  set_word(k, 1, items);
  set_word(k, 2, arg);
  launch(q, k, items, after, done);
}

static void launch_stream(const job *j, queue q, memory *m, uint32_t arg) {
  bool looping = has_mode(j, "loop"), bare = has_mode(j, "bare"), chain = has_mode(j, "chain"),
       spread = has_mode(j, "spread"), waiting = has_mode(j, "wait"), polling = has_mode(j, "poll"),
       fenced = has_mode(j, "barrier"), prefetching = has_mode(j, "prefetch"), advising = has_mode(j, "advise"),
       profiled = has_mode(j, "profile");
  kernel k = kernel_create(kernels, looping ? "loop" : "step");
  if (looping) set_word(k, 3, j->param);
  event last = NO_EVENT;
  start_round();
  for (uint32_t i = 0; i < j->count; i++) {
    if (fenced) barrier(q, hold());
    if (prefetching) prefetch(q, m->at, m->size, hold());
    if (advising) advise(q, m->at, m->size, hold());
    event *done = bare ? NULL : hold();
    launch_step(q, k, m->at + (spread ? 4 * (address)j->size * i : 0), j->size, arg + i, last, done);
    if (chain) last = *done;
    if (waiting) event_wait(*done);
    while (polling && !event_is_complete(*done)) continue;
    if (profiled && i % 16 == 15 && event_nanoseconds(*done) > 10000000000) fail("a launch was timed at over 10 s");
  }
  end_round(q);
  kernel_release(k);
}

static void launch_mixed(const job *j, queue q, memory *m, uint32_t arg) {
  kernel k[] = {kernel_create(kernels, "step"), kernel_create(kernels, "step_back"), kernel_create(kernels, "step_by")};
  start_round();
  for (uint32_t i = 0; i < j->count; i++) {
    uint32_t pick = *data_at(arg + i), which = (pick >> 4) % 3, bands = (pick >> 12) % 4 + 1;
    if (which == 2) set_word(k[which], 3, pick | 1);
    launch_step(q, k[which], m->at, j->size * bands, arg + i, NO_EVENT, hold());
  }
  end_round(q);
  for (int i = 0; i < 3; i++) kernel_release(k[i]);
}

// Makes a kernel for each launch, and with it a queue or a program if the mode says so.
static void launch_anew(const job *j, queue q, memory *m, uint32_t arg) {
  bool new_queue = has_mode(j, "new-queue"), new_program = has_mode(j, "new-program");
  start_round();
  for (uint32_t i = 0; i < j->count; i++) {
    queue target = new_queue ? queue_create(IN_ORDER) : q;
    program p = new_program ? program_build(ptx) : kernels;
    kernel k = kernel_create(p, "step");
    launch_step(target, k, m->at, j->size, arg + i, NO_EVENT, NULL);
    queue_finish(target);
    kernel_release(k);
    if (new_program) program_release(p);
    if (new_queue) queue_release(target);
  }
  end_round(q);
}

void run_launch(const job *j) {
  bool mixed = has_mode(j, "mixed"), spread = has_mode(j, "spread");
  bool unordered = spread || has_mode(j, "chain") || has_mode(j, "barrier");
  queue q = queue_create(unordered ? OUT_OF_ORDER : has_mode(j, "profile") ? PROFILING : IN_ORDER);
  memory m = buffer_create(j->to, 4 * (size_t)j->size * (spread ? j->count : mixed ? 4 : 1), 0);
  for (uint32_t round = 0; round < j->rounds; round++) {
    (mixed ? launch_mixed : strncmp(j->mode, "new-", 4) == 0 ? launch_anew : launch_stream)(j, q, &m, 1 + round * j->count);
  }
  absorb_buffer(&m);
  buffer_free(m);
  queue_release(q);
}

void run_replay(const job *j) {
  queue q = queue_create(IN_ORDER);
  memory m = buffer_create(DEVICE, 4 * (size_t)j->size, 0);
  kernel k = kernel_create(kernels, "step");
  recording r = recording_begin(q);
  for (uint32_t i = 0; i < j->param; i++) {
    set_pointer(k, 0, m.at);
    set_word(k, 1, j->size);
    set_word(k, 2, 1 + i);
    recording_add(r, k, j->size);
  }
  recording_end(r);
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      event *done = hold();
      recording_replay(r, done);
      event_wait(*done);
    }
    end_round(q);
  }
  absorb_buffer(&m);
  recording_release(r);
  kernel_release(k);
  buffer_free(m);
  queue_release(q);
}

void run_copy(const job *j) {
  enum { SHIFT = 256 };
  bool blocking = has_mode(j, "blocking"), rows = has_mode(j, "rows");
  size_t bytes = (size_t)j->count * j->size, source_bytes = bytes + SHIFT * j->rounds;
  queue q = queue_create(IN_ORDER);
  memory from = buffer_create(j->from, source_bytes, 1), to = buffer_create(j->to, bytes, 2);
  for (uint32_t round = 0; round < j->rounds; round++) {
    address source = from.at + SHIFT * round;
    start_round();
    for (size_t at = 0; at < bytes; at += j->size) {
      if (rows) {
        copy_rows(q, to.at + at, source + at, j->param, j->param - 23, j->size / j->param, hold());
      } else {
        copy(q, blocking, to.at + at, source + at, j->size, NO_EVENT, hold());
      }
    }
    end_round(q);
    absorb_round(j, round, &to);
  }
  buffer_free(from);
  buffer_free(to);
  queue_release(q);
}

void run_fill(const job *j) {
  uint32_t places = has_mode(j, "reuse") && j->count > 1024 ? 1024 : j->count;
  queue q = queue_create(IN_ORDER);
  memory m = buffer_create(j->to, (size_t)places * j->size, 0);
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      fill(q, m.at + (address)(i % places) * j->size, data_at(1 + round + i), j->param, j->size, hold());
    }
    end_round(q);
    absorb_round(j, round, &m);
  }
  buffer_free(m);
  queue_release(q);
}

void run_alloc(const job *j) {
  enum { LIVE = 16 };
  memory live[LIVE];
  for (int i = 0; i < LIVE; i++) live[i] = usm_alloc(j->to, j->size);
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      uint32_t pick = *data_at(round * j->count + i), floor = j->size << (pick >> 4) % j->param;
      memory *m = &live[(pick >> 12) % LIVE];
      usm_free(*m);
      *m = usm_alloc(j->to, (floor + pick % floor) / 8 * 8);
    }
    end_round(chores);
  }
  // Allocations that overlap would spoil one another's data.
  for (int i = 0; i < LIVE; i++) buffer_reset(&live[i], i);
  for (int i = 0; i < LIVE; i++) {
    absorb_buffer(&live[i]);
    usm_free(live[i]);
  }
}

void run_query(const job *j) {
  bool of_pointer = has_mode(j, "pointer"), of_event = has_mode(j, "event");
  memory m = buffer_create(DEVICE, j->size, 0);
  event filled;
  fill(chores, m.at, data_at(0), 1, j->size, &filled);
  event_wait(filled);
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      address inside = m.at + i % j->size;
      absorb_word(of_pointer ? inside - usm_base(inside) : of_event ? event_is_complete(filled) : device_max_group());
    }
    end_round(chores);
  }
  event_release(filled);
  buffer_free(m);
}

void run_global(const job *j) {
  memory m = buffer_create(HEAP, j->size, 0);
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      write_global(chores, kernels, "mailbox", (uintptr_t)data_at(1 + round + i), j->size, hold());
      read_global(chores, kernels, "mailbox", m.at, j->size, hold());
      absorb_word(*(uint32_t *)m.view);
    }
    end_round(chores);
    absorb_buffer(&m);
  }
  buffer_free(m);
}

void run_share(const job *j) {
  memory m = buffer_create(SHARED, 4 * (size_t)j->size, 0);
  uint32_t *words = memory_view(&m);
  kernel k = kernel_create(kernels, "step");
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      for (uint32_t at = 0; at < j->size; at += j->param) words[at] ^= 1 + i;
      shared_to_device(chores, &m);
      event *done = hold();
      launch_step(chores, k, m.at, j->size, 1 + i, NO_EVENT, done);
      shared_to_host(chores, &m);
      event_wait(*done);
      for (uint32_t at = 0; at < j->size; at += j->param) absorb_word(words[at]);
    }
    end_round(chores);
  }
  absorb_buffer(&m);
  kernel_release(k);
  buffer_free(m);
}
