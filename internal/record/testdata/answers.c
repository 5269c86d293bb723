// Has each call put its event in a large view, and then writes the next word of that page.
#include <pi.h>

int main(void) {
  pi_device device;
  pi_context context;
  pi_queue queue;
  pi_usm_ptr host, memory;
  pi_default_device(0, NULL, &device);
  piContextCreate(NULL, 1, &device, NULL, NULL, &context);
  piQueueCreate(context, device, 0, &queue);
  piextUSMHostAlloc(&host, context, NULL, 8 << 20, 0);
  piextUSMDeviceAlloc(&memory, context, device, NULL, 4, 0);
  struct {
    pi_event event;
    uint32_t value;
  } *view = pi_usm_view(context, host);
  for (view->value = 1; view->value <= 100; view->value++)
    if (piextUSMEnqueueMemcpy(queue, PI_TRUE, memory, host + 4, 4, 0, NULL, &view->event) != PI_SUCCESS) return 1;
}
