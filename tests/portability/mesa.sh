#!/usr/bin/env bash
# Usage: mesa.sh gpu|cpu|radeonsi PROGRAM [ARGUMENT...]
# Runs a program on Mesa's OpenCL, rusticl, over llvmpipe, which reports that kind of device.
# radeonsi is its driver for AMD, over a pretended Radeon RX 6800 that compiles but runs nothing.
# Mesa's /usr/lib takes the place of this system's, and has links to whatever it lacks.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"
mesa=$build/mesa

mkdir -p "$mesa/host"
for folder in lib "lib/$(uname -m)-linux-gnu"; do
    lacking=()
    for path in "/usr/$folder"/*; do
        [[ -e $mesa$path || -L $mesa$path ]] || lacking+=("$mesa/host${path#/usr}")
    done
    ((${#lacking[@]} == 0)) || ln -sf -t "$mesa/usr/$folder" "${lacking[@]}"
done

if [[ $1 == radeonsi ]]; then
    device=(RUSTICL_ENABLE=radeonsi LD_PRELOAD=libamdgpu_noop_drm_shim.so AMDGPU_GPU_ID=navi21)
else
    device=(RUSTICL_ENABLE=llvmpipe "RUSTICL_DEVICE_TYPE=$1")
fi
export OCL_ICD_VENDORS=libRusticlOpenCL.so.1 CLPOOL_DEVICE=rusticl
export MESA_SHADER_CACHE_DIR=$build/cache/mesa
mkdir -p "$MESA_SHADER_CACHE_DIR"
exec bwrap --die-with-parent --dev-bind / / --ro-bind /usr "$mesa/host" \
    --ro-bind "$mesa/usr/lib" /usr/lib env "${device[@]}" "${@:2}"
