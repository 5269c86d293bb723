#!/bin/sh
# Rebuilds corpus.tar.bz2 from corpus/, and records a GPU's answers in answers.tar.bz2.
#
#   record.sh WORK [STEP...]     the steps are compile, prepare, run and pack; the default is all
#
# compile needs CUDA13, CUDA12 and DPCPP, the folders of those toolchains, and clang-19 with libclc.
# prepare needs Go, gcc and CUDA13. run needs only WORK and an sm_90 GPU, which may be elsewhere.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1" && shift
[ $# -gt 0 ] || set -- compile prepare run pack

archive() { (cd "$1" && tar --sort=name --mtime=@0 --owner=0 --group=0 -cjf "$here/$1.tar.bz2" -- *); }

# emit NAME COMMAND... compiles to corpus/NAME.ptx, with no folders in its file names.
emit() {
  name=$1 && shift
  (cd "$here/corpus" && "$@" -o "$OLDPWD/corpus/$name.ptx")
  sed -i -E 's|^(\s*\.file\s+[0-9]+\s+)("[^"]*"\s+)?"([^"]*/)?|\1"|' "corpus/$name.ptx"
  # Debugging sections are large and name folders, so most of them go.
  sed -i -E '/^\s*\.section\s+\.debug_(info|str|loc|pub|ranges|macinfo)/,/^\s*\}|\}\s*$/d; s/^(\.target \w+), debug/\1/; s/, function_name .*//' "corpus/$name.ptx"
}

opencl() {
  clang-19 -w -x cl --target=nvptx64-nvidia-nvcl -march=sm_80 -S -Xclang -mlink-builtin-bitcode \
    -Xclang /usr/lib/clc/nvptx64--nvidiacl.bc "$@"
}

compile() {
  rm -rf corpus sycl && mkdir corpus sycl
  for unit in language threads math libraries; do
    emit $unit.nvcc13 "$CUDA13/bin/nvcc" -w -ptx -arch=sm_90 $unit.cu
    emit $unit.nvcc13-G "$CUDA13/bin/nvcc" -w -ptx -arch=sm_80 -G $unit.cu
    emit $unit.nvcc12 "$CUDA12/bin/nvcc" -w -ptx -arch=sm_80 -lineinfo $unit.cu
    [ $unit != libraries ] || continue
    emit $unit.nvcc12-G "$CUDA12/bin/nvcc" -w -ptx -arch=sm_75 -G $unit.cu
    for level in O2 O0; do
      emit $unit.clang-$level clang++-19 -w -x cuda --cuda-device-only --cuda-path="$CUDA12" \
        -isystem "$CUDA12/targets/x86_64-linux/include" --cuda-gpu-arch=sm_80 -$level -S $unit.cu
    done
  done
  emit language.nvcc13-fast "$CUDA13/bin/nvcc" -w -ptx -arch=sm_75 --use_fast_math language.cu
  for level in O2 O0; do
    emit opencl.clang-$level opencl -$level opencl.cl
    # This stops at ptxas, and leaves the PTX behind.
    (cd sycl && "$DPCPP/bin/icpx" -std=c++20 -fsycl -fsycl-targets=nvptx64-nvidia-cuda -nocudalib -save-temps \
      -Xsycl-target-backend --cuda-gpu-arch=sm_80 -fsycl-device-code-split=off -$level -shared -fPIC "$here/corpus/sycl.cpp" 2>log) || true
    emit sycl.dpcpp-$level sh -c 'mv "$0" "$2"' "$PWD/$(grep -l '\.entry' sycl/*.s)"
  done
  archive corpus
  opencl -O2 "$here/bench/kernels.cl" -o "$here/bench/kernels.ptx"
}

prepare() {
  rm -rf jobs && mkdir jobs
  gcc -O2 -Wall -s -o recorder "$here/recorder.c" -ldl
  (cd "$here/.." && go test -count=1 -run TestPrepareRecording . -jobs "$OLDPWD/jobs" -ptxas "$CUDA13/bin/ptxas")
}

run() {
  rm -rf answers && mkdir answers
  ls jobs | xargs -P 8 -I NAME sh -c 'timeout 60 ./recorder jobs/NAME answers/NAME || echo "NAME failed"'
}

pack() { archive answers; }

for step; do $step; done
