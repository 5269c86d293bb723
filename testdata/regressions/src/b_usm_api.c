// Report B: the matrix of the SYCL conformance suite's usm_api tests. Six
// operations, submitted in four forms, on every kind of memory: 176 cases.
#include "report.h"

enum { COUNT = 8, BYTES = COUNT * sizeof(uint32_t), MAX_EVENTS = 10, WORK = 64 };
enum { OLD = 7, SOURCE = 100, PATTERN = 0x01020304, BYTE = 0x2a };

// SYCL's copy counts elements and its memcpy bytes. Both reach PI as one call.
typedef enum { COPY, MEMCPY, FILL, MEMSET, PREFETCH, ADVISE, OPERATIONS } operation;
static const char *const operation_names[] = {"copy", "memcpy", "fill", "memset", "prefetch", "mem_advise"};

typedef enum { PLAIN, HOST, SHARED, DEVICE, KINDS } kind;
static const char *const kind_names[] = {"plain", "host", "shared", "device"};
static const pi_usm_type kind_types[] = {PI_MEM_TYPE_UNKNOWN, PI_MEM_TYPE_HOST, PI_MEM_TYPE_SHARED, PI_MEM_TYPE_DEVICE};

typedef struct {
  const char *name;
  int dependencies;
  int waits_for_queue;
} form;
static const form forms[] = {{"handler", 0, 1}, {"no event", 0, 0}, {"1 event", 1, 0}, {"10 events", MAX_EVENTS, 0}};

static pi_kernel scale;
static pi_usm_ptr sources[KINDS], targets[KINDS], work;

static void write_values(pi_usm_ptr to, uint32_t first) {
  uint32_t values[COUNT];
  for (int i = 0; i < COUNT; i++) values[i] = first + i;
  CHECK(piextUSMEnqueueMemcpy(queue, PI_TRUE, to, pi_guest_ptr(values), BYTES, 0, NULL, NULL));
}

static pi_result submit(operation op, pi_usm_ptr to, pi_usm_ptr from, int count, const pi_event *wait_list, pi_event *event) {
  uint32_t pattern = PATTERN;
  if (count == 0) wait_list = NULL;
  switch (op) {
  case FILL: return piextUSMEnqueueFill(queue, to, &pattern, sizeof pattern, BYTES, count, wait_list, event);
  case MEMSET: return piextUSMEnqueueMemset(queue, to, BYTE, BYTES, count, wait_list, event);
  case PREFETCH: return piextUSMEnqueuePrefetch(queue, to, BYTES, 0, count, wait_list, event);
  case ADVISE:
    // Advice takes no wait list, so the caller waits.
    if (count > 0) CHECK(piEventsWait(count, wait_list));
    return piextUSMEnqueueMemAdvise(queue, to, BYTES, PI_MEM_ADVICE_RESET, event);
  default: return piextUSMEnqueueMemcpy(queue, PI_FALSE, to, from, BYTES, count, wait_list, event);
  }
}

static uint32_t result_of(operation op, int i) {
  switch (op) {
  case COPY:
  case MEMCPY: return SOURCE + i;
  case FILL: return PATTERN;
  case MEMSET: return BYTE * 0x01010101u;
  default: return OLD + i;
  }
}

// Says whether one case's call failed. Wrong bytes end the run.
static int run_case(operation op, const form *form, kind to, kind from) {
  write_values(targets[to], OLD);
  uint32_t *marks = pi_usm_view(context, work);
  memset(marks, 0, MAX_EVENTS * WORK * sizeof *marks);
  pi_event dependencies[MAX_EVENTS], event;
  for (int d = 0; d < form->dependencies; d++)
    dependencies[d] = launch(scale, WORK, work + d * WORK * sizeof *marks, 1, d + 1, 0, NULL);

  pi_result result = submit(op, targets[to], sources[from], form->dependencies, dependencies, &event);
  if (result == PI_SUCCESS) {
    result = form->waits_for_queue ? piQueueFinish(queue) : piEventsWait(1, &event);
    CHECK(piEventRelease(event));
  }
  char name[64];
  snprintf(name, sizeof name, "%s on %s memory, %s,", operation_names[op], kind_names[to], form->name);
  if (failed(name, result)) {
    CHECK(piQueueFinish(queue));
  } else {
    // Nothing but the operation's event has waited for the kernels.
    for (int i = 0; i < form->dependencies * WORK; i++) expect("marks", i, marks[i], i / WORK + 1);
    uint32_t values[COUNT];
    CHECK(piextUSMEnqueueMemcpy(queue, PI_TRUE, pi_guest_ptr(values), targets[to], BYTES, 0, NULL, NULL));
    for (int i = 0; i < COUNT; i++) expect(name, i, values[i], result_of(op, i));
  }
  release_events(form->dependencies, dependencies);
  return result != PI_SUCCESS;
}

int main(void) {
  select_gpu();
  scale = set_up("scale");
  static uint32_t plain_source[COUNT], plain_target[COUNT];
  for (kind k = PLAIN; k < KINDS; k++) {
    sources[k] = k == PLAIN ? pi_guest_ptr(plain_source) : allocate(kind_types[k], BYTES);
    targets[k] = k == PLAIN ? pi_guest_ptr(plain_target) : allocate(kind_types[k], BYTES);
    write_values(sources[k], SOURCE);
  }
  work = allocate(PI_MEM_TYPE_HOST, MAX_EVENTS * WORK * sizeof(uint32_t));

  int cases = 0, failures = 0;
  for (operation op = COPY; op < OPERATIONS; op++) {
    int copies = op == COPY || op == MEMCPY;
    for (size_t f = 0; f < sizeof forms / sizeof *forms; f++)
      for (kind to = copies ? PLAIN : HOST; to < KINDS; to++)
        for (kind from = PLAIN; from < (copies ? KINDS : HOST); from++, cases++) failures += run_case(op, &forms[f], to, from);
  }
  printf("%d of %d cases passed\n", cases - failures, cases);

  for (kind k = HOST; k < KINDS; k++) {
    CHECK(piextUSMFree(context, sources[k]));
    CHECK(piextUSMFree(context, targets[k]));
  }
  CHECK(piextUSMFree(context, work));
  tear_down(scale);
  return failures > 0;
}
