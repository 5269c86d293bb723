// Makes the failing call of each known failure in testdata/conformance, and prints the case with UR's result.
#include "native.h"

int main(void) {
  open_device();
  char *p = allocate(64);
  ur_event_handle_t event;
  printf("fills/rows %d\n", urEnqueueUSMFill2D(queue, p, 8, 4, "abcd", 6, 2, 0, NULL, &event));
  printf("fills/unaligned %d\n", urEnqueueUSMFill(queue, p + 1, 2, "ab", 10, 0, NULL, &event));
  CHECK(urQueueFinish(queue));
  return 0;
}
