// Turns the SPIR-V on standard input into the device's own binary, on standard output.
#include "native.h"

int main(void) {
  static unsigned char image[1 << 16];
  size_t size = fread(image, 1, sizeof image, stdin);
  ur_program_handle_t program;
  open_device();
  CHECK(urProgramCreateWithIL(context, image, size, NULL, &program));
  CHECK(urProgramBuild(context, program, ""));
  CHECK(urProgramGetInfo(program, UR_PROGRAM_INFO_BINARY_SIZES, sizeof size, &size, NULL));
  void *binary = malloc(size);
  CHECK(urProgramGetInfo(program, UR_PROGRAM_INFO_BINARIES, sizeof binary, &binary, NULL));
  return fwrite(binary, 1, size, stdout) != size;
}
