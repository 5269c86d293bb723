// Report A: commands that only their events put in order, a prefetch among them.
#include "report.h"

enum { BYTES = sizeof(uint32_t) };

int main(void) {
  select_gpu();
  pi_kernel scale = set_up("scale");
  pi_usm_ptr x = allocate(PI_MEM_TYPE_SHARED, BYTES);
  pi_usm_ptr y = allocate(PI_MEM_TYPE_SHARED, BYTES);
  pi_usm_ptr z = allocate(PI_MEM_TYPE_SHARED, BYTES);

  uint32_t one = 1;
  pi_event events[7];
  CHECK(piextUSMEnqueueMemset(queue, x, 0, BYTES, 0, NULL, &events[0]));
  CHECK(piextUSMEnqueueMemset(queue, y, 0, BYTES, 0, NULL, &events[1]));
  CHECK(piextUSMEnqueueFill(queue, x, &one, sizeof one, BYTES, 2, &events[0], &events[2]));
  CHECK(piextUSMEnqueueMemcpy(queue, PI_FALSE, y, x, BYTES, 1, &events[2], &events[3]));
  CHECK(piextUSMEnqueueMemcpy(queue, PI_FALSE, z, y, BYTES, 1, &events[3], &events[4]));
  CHECK(piextUSMEnqueuePrefetch(queue, z, BYTES, 0, 1, &events[4], &events[5]));
  events[6] = launch(scale, 1, z, 2, 0, 1, &events[5]);
  CHECK(piEventsWait(1, &events[6]));
  expect("z", 0, *(uint32_t *)pi_usm_view(context, z), 2);
  puts("the chain gave 2");

  release_events(7, events);
  CHECK(piextUSMFree(context, x));
  CHECK(piextUSMFree(context, y));
  CHECK(piextUSMFree(context, z));
  tear_down(scale);
}
