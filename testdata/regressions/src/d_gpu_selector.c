// Report D: ask for any GPU while holding an nvptx64 image, and run a kernel on it.
#include "report.h"

int main(void) {
  select_gpu();
  pi_platform platform;
  char name[256], version[256];
  CHECK(piDeviceGetInfo(device, PI_DEVICE_INFO_PLATFORM, sizeof platform, &platform, NULL));
  CHECK(piPlatformGetInfo(platform, PI_PLATFORM_INFO_NAME, sizeof name, name, NULL));
  CHECK(piPlatformGetInfo(platform, PI_PLATFORM_INFO_VERSION, sizeof version, version, NULL));
  printf("picked %s, version %s\n", name, version);
  fflush(stdout);

  pi_kernel scale = set_up("scale");
  pi_usm_ptr host = allocate(PI_MEM_TYPE_HOST, sizeof(uint32_t));
  uint32_t *value = pi_usm_view(context, host);
  *value = 21;
  pi_event ran = launch(scale, 1, host, 2, 0, 0, NULL);
  CHECK(piEventsWait(1, &ran));
  expect("value", 0, *value, 42);

  release_events(1, &ran);
  CHECK(piextUSMFree(context, host));
  tear_down(scale);
}
