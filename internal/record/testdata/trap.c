// Writes to a view that a command has used, and traps with no further call.
#include <pi.h>

int main(void) {
  pi_device device;
  pi_context context;
  pi_queue queue;
  pi_usm_ptr host;
  pi_default_device(0, NULL, &device);
  piContextCreate(NULL, 1, &device, NULL, NULL, &context);
  piQueueCreate(context, device, 0, &queue);
  piextUSMHostAlloc(&host, context, NULL, 4, 0);
  volatile uint32_t *value = pi_usm_view(context, host);
  piextUSMEnqueueMemset(queue, host, 1, 4, 0, NULL, NULL);
  piQueueFinish(queue);
  *value = 42;
  __builtin_trap();
}
