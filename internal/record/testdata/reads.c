// Reads each word of its input straight into a view, and copies it to the device.
#include <pi.h>
#include <unistd.h>

int main(void) {
  pi_device device;
  pi_context context;
  pi_queue queue;
  pi_usm_ptr host, memory;
  pi_default_device(0, NULL, &device);
  piContextCreate(NULL, 1, &device, NULL, NULL, &context);
  piQueueCreate(context, device, 0, &queue);
  piextUSMHostAlloc(&host, context, NULL, 4, 0);
  piextUSMDeviceAlloc(&memory, context, device, NULL, 4, 0);
  void *view = pi_usm_view(context, host);
  while (read(0, view, 4) == 4)
    if (piextUSMEnqueueMemcpy(queue, PI_TRUE, memory, host, 4, 0, NULL, NULL) != PI_SUCCESS) return 1;
}
