// Sums numbers in groups, each of which works in local memory.
#include "../check.h"

static const unsigned char ptx[] = {
#embed "kernel.ptx"
};

enum { GROUPS = 16, GROUP = 256, ITEMS = GROUPS * GROUP };

int main(void) {
  session s = session_open(ptx, sizeof ptx, "sum_groups");

  pi_usm_ptr values, sums;
  uint32_t parts[GROUPS];
  check(piextUSMSharedAlloc(&values, s.context, s.device, NULL, ITEMS * sizeof(uint32_t), 0));
  check(piextUSMDeviceAlloc(&sums, s.context, s.device, NULL, sizeof parts, 0));
  uint32_t *view = pi_usm_view(s.context, values);
  for (uint32_t i = 0; i < ITEMS; i++) view[i] = i + 1;

  pi_size global = ITEMS, local = GROUP;
  check(piextKernelSetArgPointer(s.kernel, 0, sizeof values, &values));
  check(piextKernelSetArgPointer(s.kernel, 1, sizeof sums, &sums));
  check(piKernelSetArg(s.kernel, 2, GROUP * sizeof(uint32_t), NULL));
  check(piEnqueueKernelLaunch(s.queue, s.kernel, 1, NULL, &global, &local, 0, NULL, NULL));
  check(piextUSMEnqueueMemcpy(s.queue, PI_TRUE, pi_guest_ptr(parts), sums, sizeof parts, 0, NULL, NULL));

  unsigned total = 0;
  for (int i = 0; i < GROUPS; i++) total += parts[i];
  printf("the numbers up to %d sum to %u\n", ITEMS, total);

  check(piextUSMFree(s.context, values));
  check(piextUSMFree(s.context, sums));
  session_close(s);
  return total != ITEMS * (ITEMS + 1) / 2;
}
