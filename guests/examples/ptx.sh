#!/bin/sh
# Compiles each CUDA file to PTX beside it, with clang and no CUDA toolkit.
# sm_50 is the oldest architecture of any profile, and newer GPUs run its PTX.
set -eu
for source; do
  "${CLANG:-clang++-19}" -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_50 -Wno-unknown-cuda-version \
    --cuda-path=/nonexistent --cuda-feature=+ptx60 -O2 -fno-unroll-loops -fno-verbose-asm -include __clang_cuda_builtin_vars.h \
    '-D__global__=__attribute__((global))' '-D__device__=__attribute__((device))' '-D__shared__=__attribute__((shared))' \
    -S "$source" -o "${source%.cu}.ptx"
done
