#!/usr/bin/env bash
# Builds the CUDA code with the oldest and the newest toolkit of conda-forge, and runs the tests
# whose doubles are made from their headers. Exits with 77 without micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
command -v micromamba >/dev/null || { echo "skipped: it needs micromamba"; exit 77; }
[ "$(uname -m)" = x86_64 ] || { echo "skipped: it needs x86_64"; exit 77; }
# CMake refuses to export a toolkit's path that lies inside the source tree.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

quietly() {
    "$@" >"$folder/log" 2>&1 || { cat "$folder/log"; exit 1; }
}

# The packages come without their dependencies, which include a second host compiler.
fetch() {
    quietly micromamba create -y -p "$folder/$1" --override-channels -c conda-forge --no-deps \
        "cuda-version=$1" "${@:2}"
}

compile() {
    cc -fsyntax-only -Wall -Werror -D_GNU_SOURCE -Iinclude -Isrc \
        -isystem "$folder/$1/targets/x86_64-linux/include" "${@:2}"
}

# All toolkits share a build folder, so that the core is compiled once.
check() {
    local root=$folder/$1 build=$folder/build
    fetch "$@" cuda-{nvcc-impl,nvcc-tools,cupti-dev,nvml-dev} \
        cuda-{nvcc-dev,cudart,cudart-dev,cudart-static,cccl}_linux-64
    compile "$1" tests/toolkits/headers.c
    rm -rf "$build"/CMake{Cache.txt,Files}
    quietly cmake --preset gcc -B "$build" \
        -DKPROF_{BUILD_BENCH,CLI,LTO,MPI,OPENCL,TEST_CONSUMERS}=OFF \
        -DCUDAToolkit_ROOT="$root/targets/x86_64-linux" -DCMAKE_CUDA_COMPILER="$root/bin/nvcc"
    sed -n 's/^-- kprof: \(libkprof_cuda\)/\1/p' "$folder/log"
    quietly cmake --build "$build" --parallel "$(nproc)" --target gpu_check{,_on_doubles} heat \
        cuda_{,exits_}hardware_shared cupti_{hardware,lifetime,work}
    quietly ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error \
        -R '^(cuda_without_gpu|cupti_lifetime|cupti_work|gpu_check_on_doubles)$'
    grep 'tests passed' "$folder/log"
    # It must find its libraries, and then no GPU.
    CUDA_VISIBLE_DEVICES='' "$build/tests/gpu/gpu_check" >/dev/null || [ $? = 77 ]
}

fetch 12.0 cuda-{nvcc,cudart}-dev_linux-64
compile 12.0 src/backends/cuda/*.c
echo "libkprof_cuda compiles with CUDA 12.0"
# CUPTI's and NVML's headers are checked from 12.1.
check 12.1
check 13 cuda-nvvm-{impl,tools,dev_linux-64} cuda-crt-{tools,dev_linux-64}
