// Kernels for the mock's tests. To rebuild kernels.ptx:
//
//   clang++-19 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_50 -O2 \
//     -gline-directives-only -fdebug-compilation-dir=. -S kernels.cu -o kernels.ptx
#define KERNEL extern "C" __attribute__((global)) void
#define THREAD ((unsigned)__nvvm_read_ptx_sreg_tid_x())
#define ID (__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + THREAD)

extern "C" {
__attribute__((device)) unsigned total[4];
}

KERNEL add(const unsigned *a, const unsigned *b, unsigned *sum) { sum[ID] = a[ID] + b[ID]; }

KERNEL store(unsigned *out, unsigned stride) { out[ID * stride] = ID + 1; }

KERNEL store_byte(char *out) { *out = 1; }

KERNEL branch(const unsigned *in, unsigned *out) {
  if (in[ID] == 7) out[ID] = 1;
}

KERNEL follow(unsigned **link, unsigned *out) { *out = **link; }

KERNEL count(unsigned *counter) { __nvvm_atom_add_gen_i((int *)counter, 1); }

KERNEL store_total() { total[ID] = 5; }

// Waits for a flag, then passes on the word behind it.
KERNEL relay(unsigned *mailbox, unsigned *out) {
  while (*(volatile unsigned *)mailbox == 0) {
  }
  __nvvm_membar_sys();
  *out = mailbox[1];
}

KERNEL swap(unsigned *out, unsigned with_barrier) {
  __attribute__((shared)) unsigned tile[64];
  tile[THREAD] = 0;
  __syncthreads();
  tile[THREAD] = THREAD;
  if (with_barrier) __syncthreads();
  out[ID] = tile[63 - THREAD];
}

KERNEL two_barriers(unsigned *out) {
  if (THREAD & 1) {
    asm volatile("bar.sync 0; // odd");
    out[ID] = 1;
  } else {
    out[ID] = 2;
    asm volatile("bar.sync 0; // even");
  }
}

KERNEL give_up() { asm volatile("trap;"); }
