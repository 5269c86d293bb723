// Ends in the way that its first argument names, and passes with none.
#include "../../../testdata/regressions/src/report.h"

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (!strcmp(mode, "exit")) return atoi(argv[2]);
  if (!strcmp(mode, "trap")) __builtin_trap();
  for (volatile int spin = !strcmp(mode, "spin"); spin;) {}
  if (!strcmp(mode, "echo")) {
    printf("%s|%s|", argv[2], getenv("WORD"));
    for (int c; (c = getchar()) != EOF;) putchar(c);
    return 1;
  }

  select_gpu();
  pi_kernel scale = set_up("scale");
  pi_usm_ptr first = allocate(PI_MEM_TYPE_HOST, 4), second = allocate(PI_MEM_TYPE_HOST, 4);
  uint32_t *value = pi_usm_view(context, first);
  *value = *(uint32_t *)pi_usm_view(context, second) = 0;
  pi_event events[2];
  events[0] = launch(scale, !strcmp(mode, "overrun") ? 2 : 1, first, 0, 42, 0, NULL);
  events[1] = launch(scale, 1, second, 0, 42, 0, NULL);
  // The wrong event: whether the value has landed depends on the schedule.
  CHECK(piEventsWait(1, &events[!strcmp(mode, "race")]));
  expect("value", 0, *value, 42);
  CHECK(piQueueFinish(queue));
  release_events(2, events);
  CHECK(piextUSMFree(context, first));
  CHECK(piextUSMFree(context, second));
  tear_down(scale);
}
