// Report C: advice 0 on each node of a list in shared memory, which a kernel then walks.
#include "report.h"

enum { NODES = 4 };

typedef struct {
  pi_usm_ptr next;
  uint32_t value;
} node;

int main(void) {
  select_gpu();
  pi_kernel scale_list = set_up("scale_list");
  pi_usm_ptr nodes[NODES + 1] = {0};
  for (int i = NODES - 1; i >= 0; i--) {
    nodes[i] = allocate(PI_MEM_TYPE_SHARED, sizeof(node));
    *(node *)pi_usm_view(context, nodes[i]) = (node){nodes[i + 1], 2 * i};
  }

  pi_event events[NODES + 1];
  for (int i = 0; i < NODES; i++) CHECK(piextUSMEnqueueMemAdvise(queue, nodes[i], sizeof(node), 0, &events[i]));
  events[NODES] = launch(scale_list, 1, nodes[0], 2, 1, NODES, events);
  CHECK(piEventsWait(1, &events[NODES]));
  for (int i = 0; i < NODES; i++) expect("list", i, ((node *)pi_usm_view(context, nodes[i]))->value, 4 * i + 1);
  printf("%d nodes were updated\n", NODES);

  release_events(NODES + 1, events);
  for (int i = 0; i < NODES; i++) CHECK(piextUSMFree(context, nodes[i]));
  tear_down(scale_list);
}
