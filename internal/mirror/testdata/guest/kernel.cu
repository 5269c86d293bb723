// Dawdles for a while, then adds to every step-th of n bytes.
extern "C" __global__ void add(volatile unsigned char *bytes, unsigned n, unsigned step, unsigned amount, unsigned delay) {
  for (volatile unsigned i = 0; i < delay;) i = i + 1;
  for (unsigned i = 0; i < n; i += step) bytes[i] = bytes[i] + amount;
}

// Adds one to each byte that a list, which ends with null, points to.
extern "C" __global__ void follow(unsigned char **list) {
  for (; *list; list++) ++**list;
}
