#!/usr/bin/env bash
# Usage: arm.sh [SELFTEST_FLAG...]
# Cross-builds for 64-bit Arm, and runs rows of the self-test under qemu on Debian's PoCL for Arm.
# The emulated compiler is slow, so without flags it runs only the rows below.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"

rows=(max_pool/cpu_{planes,channels,rows,separable,flat} avg_pool_backward/cpu_pixels
    max_pool_backward/cpu_rows split/cpu_{woven,transposed} conv/cpu_{tiles,depthwise,dots}
    conv_weights_backward/cpu_tiles batch_norm/cpu_vectors softmax/cpu_vectors roi_align/cpu_planes
    resize/cpu_vectors matmul/cpu_tiles max_unpool/general)

install_packages qemu-user
"$root/tools/cross-build" arm
driver=$build/arm-pocl
unpack_debian "$driver" "$(debian_release)" --architectures=arm64 --include=pocl-opencl-icd

use_test_environment
export POCL_CACHE_DIR=$build/cache/pocl-arm OCL_ICD_VENDORS=$driver/etc/OpenCL/vendors
# PoCL starts a linker for each kernel, and qemu runs no second Arm program.
export COMPILER_PATH=/usr/aarch64-linux-gnu/bin
LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)"):/usr/aarch64-linux-gnu/lib
export LIBRARY_PATH
libraries=usr/lib/aarch64-linux-gnu
selftest=(qemu-aarch64 -cpu cortex-a76 -L "$driver"
    -E "LD_LIBRARY_PATH=$driver/$libraries:$build/arm-root/$libraries" "$build/arm/clpool" selftest)
if (($#)); then
    "${selftest[@]}" "$@"
else
    # Through sed, lines come out whole.
    printf '%s\n' "${rows[@]}" |
        xargs -P "$(nproc)" -n 1 bash -o pipefail -c '"$@" | sed 1d' - "${selftest[@]}" --filter
fi
