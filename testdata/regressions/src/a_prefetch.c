// Report A: prefetch shared memory, then scale it in a kernel that waits for the prefetch.
#include "report.h"

enum { COUNT = 100, BYTES = COUNT * sizeof(uint32_t) };

int main(void) {
  select_gpu();
  pi_kernel scale = set_up("scale");
  pi_usm_ptr shared = allocate(PI_MEM_TYPE_SHARED, BYTES);
  uint32_t *values = pi_usm_view(context, shared);
  for (int i = 0; i < COUNT; i++) values[i] = i;

  pi_event events[2];
  CHECK(piextUSMEnqueuePrefetch(queue, shared, BYTES, 0, 0, NULL, &events[0]));
  events[1] = launch(scale, COUNT, shared, 3, 0, 1, &events[0]);
  CHECK(piEventsWait(1, &events[1]));
  for (int i = 0; i < COUNT; i++) expect("values", i, values[i], 3 * i);
  printf("%d values were scaled\n", COUNT);

  release_events(2, events);
  CHECK(piextUSMFree(context, shared));
  tear_down(scale);
}
