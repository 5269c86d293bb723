// A worker reads PTX and then jobs from standard input, and answers each job with one line.
#include "worker.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PERIOD_BYTES = 4 * PERIOD, WINDOW = 1 << 20, MAX_ROUNDS = 64 };

const char *ptx;
program kernels;
queue chores;

static uint32_t data[2 * PERIOD];
static uint64_t sum, sum_of_sums;
static event held[HELD];
static unsigned next_held;
static uint64_t round_began, times[MAX_ROUNDS];
static unsigned rounds_timed;

void fail(const char *format, ...) {
  va_list args;
  va_start(args, format);
  vfprintf(stderr, format, args);
  va_end(args);
  fputc('\n', stderr);
  exit(1);
}

static void *must_alloc(size_t size) {
  void *block = malloc(size);
  if (!block) fail("no memory for %zu bytes", size);
  return block;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

bool has_mode(const job *j, const char *mode) { return strcmp(j->mode, mode) == 0; }

const uint32_t *data_at(uint32_t index) { return data + index % PERIOD; }

memory buffer_create(memory_kind kind, size_t size, uint32_t index) {
  size = (size + 15) / 8 * 8;
  memory m = {.kind = HEAP, .size = size};
  if (kind == HEAP) {
    m.view = must_alloc(size);
    m.at = (uintptr_t)m.view;
  } else {
    m = usm_alloc(kind, size);
  }
  buffer_reset(&m, index);
  return m;
}

void buffer_reset(memory *m, uint32_t index) {
  for (size_t at = 0; at < m->size; at += PERIOD_BYTES) {
    size_t size = least(PERIOD_BYTES, m->size - at);
    if (m->kind == DEVICE) {
      copy(chores, false, m->at + at, (uintptr_t)data_at(index), size, NO_EVENT, NULL);
    } else {
      memcpy((char *)memory_view(m) + at, data_at(index), size);
    }
  }
  if (m->kind == SHARED) shared_to_device(chores, m);
  queue_finish(chores);
}

void buffer_free(memory m) {
  if (m.kind == HEAP) {
    free(m.view);
  } else {
    usm_free(m);
  }
}

void absorb_word(uint64_t word) {
  sum += word;
  sum_of_sums += sum;
}

static void absorb_bytes(const char *bytes, size_t size) {
  uint64_t a = sum, b = sum_of_sums, word;
  for (size_t at = 0; at < size; at += 8) {
    memcpy(&word, bytes + at, 8);
    a += word;
    b += a;
  }
  sum = a;
  sum_of_sums = b;
}

static void absorb_from(memory *m, size_t at) {
  static char window[WINDOW];
  if (m->kind == SHARED) shared_to_host(chores, m);
  if (m->kind != DEVICE) {
    absorb_bytes((char *)memory_view(m) + at, m->size - at);
    return;
  }
  for (; at < m->size; at += WINDOW) {
    size_t size = least(WINDOW, m->size - at);
    copy(chores, true, (uintptr_t)window, m->at + at, size, NO_EVENT, NULL);
    absorb_bytes(window, size);
  }
}

void absorb_buffer(memory *m) { absorb_from(m, 0); }

void absorb_round(const job *j, uint32_t round, memory *m) {
  absorb_from(m, round + 1 == j->rounds ? 0 : m->size - least(m->size, WINDOW));
}

event *hold(void) {
  event *place = &held[next_held++ % HELD];
  if (*place) event_release(*place);
  *place = NO_EVENT;
  return place;
}

static uint64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (uint64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

void start_round(void) { round_began = now(); }

void end_round(queue q) {
  queue_finish(q);
  for (int i = 0; i < HELD; i++) hold();
  times[rounds_timed++] = now() - round_began;
}

static void run(const job *j) {
  static const struct {
    const char *name;
    void (*run)(const job *);
  } workloads[] = {
      {"launch", run_launch}, {"replay", run_replay},   {"copy", run_copy},         {"fill", run_fill},
      {"alloc", run_alloc},   {"query", run_query},     {"global", run_global},     {"share", run_share},
      {"cg", run_cg},         {"stencil", run_stencil}, {"pipeline", run_pipeline},
  };
  if (j->rounds > MAX_ROUNDS) fail("more than %d rounds", MAX_ROUNDS);
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
    if (strcmp(workloads[i].name, j->workload) != 0) continue;
    sum = sum_of_sums = rounds_timed = 0;
    workloads[i].run(j);
    printf("%" PRIu64 " %" PRIu64, sum, sum_of_sums);
    for (unsigned round = 0; round < rounds_timed; round++) printf(" %" PRIu64, times[round]);
    putchar('\n');
    return;
  }
  fail("no workload %s", j->workload);
}

int main(void) {
  size_t length;
  if (scanf("%zu", &length) != 1 || getchar() != '\n') fail("expected the length of the PTX");
  char *text = must_alloc(length + 1);
  text[fread(text, 1, length, stdin)] = 0;
  ptx = text;
  for (uint32_t i = 0; i < PERIOD; i++) data[i] = data[PERIOD + i] = 0x3f800000 | (i + 1) * 2654435761u >> 9;

  puts(device_open());
  kernels = program_build(ptx);
  chores = queue_create(IN_ORDER);
  job j;
  unsigned from, to;
  while (fflush(stdout) == 0 && scanf("%15s %15s %u %u %u %u %u %u", j.workload, j.mode, &j.rounds, &j.count,
                                      &j.size, &j.param, &from, &to) == 8) {
    j.from = from;
    j.to = to;
    run(&j);
  }
  queue_release(chores);
  program_release(kernels);
  device_close();
  return 0;
}
