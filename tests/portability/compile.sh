#!/usr/bin/env bash
# Usage: compile.sh WRITE_PROGRAMS TARGET float32|float16 [all]
# Compiles the programs that a GPU would be given, for AMD (gfx...) or NVIDIA (sm_...) with clang,
# for Mesa (llvmpipe, radeonsi) with its own, or for Intel with ocloc. Fails if one does not compile or,
# but for Intel, keeps anything in scratch memory, which is as slow as any other global memory.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
write_programs=$(realpath "$1") target=$2
if [[ $target =~ llvmpipe|radeonsi && -z ${RUSTICL_ENABLE:-} ]]; then
    exec "$here/mesa.sh" "${target/llvmpipe/gpu}" "$0" "$@"
elif [[ $target == sm_* ]] && ! command -v ptxas >/dev/null; then
    echo "Skipped: ptxas, of NVIDIA's CUDA toolkit, is not on the PATH"
    exit 77
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$write_programs" "$folder" "${@:3}"
cd "$folder"

# A driver's own maths functions may use scratch memory, so ones that do not stand for them.
stand_ins=(-D{sin,cos,tan}"=sqrt")
if [[ $target != sm_* ]]; then
    stand_ins+=(-D{exp,expm1,erf,log,log1p,log2,log10,asin,acos,atan,sinh,cosh,tanh}"=sqrt" -D{pow,atan2,fmod}"=fmax")
fi

compile_for_amd() {
    local libraries=(/usr/lib/*/amdgcn/bitcode)
    clang-15 -x cl --target=amdgcn-amd-amdhsa -mcpu="$target" -O3 -S -o program.s \
        --rocm-device-lib-path="${libraries[0]}" "${stand_ins[@]}" "@$1.options" "$1.cl" || return
    grep -oE '^; (NumVgprs|ScratchSize|LDSByteSize|Occupancy): [0-9]+' program.s | tr -d ';\n'
    grep -q '^; ScratchSize: 0$' program.s && ! grep -q '^; ScratchSize: [1-9]' program.s
}

# ptxas takes PTX for any older GPU, and clang 15 knows none after sm_86. libclc has no global offset
# for NVIDIA, so another special register stands for it.
compile_for_nvidia() {
    clang-15 -x cl --target=nvptx64-nvidia-nvcl -march=sm_75 -O3 -S -o program.ptx \
        -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/nvptx64--nvidiacl.bc \
        '-Dget_global_offset(axis)=get_group_id(1)' "${stand_ins[@]}" "@$1.options" "$1.cl" || return
    ptxas -arch="$target" -v -o program.cubin program.ptx 2>report || ! cat report || return
    grep -oE '[0-9]+ (registers|bytes (stack frame|spill stores|smem))' report | sed 's/^/ /' |
        tr -d '\n'
    grep -q ' 0 bytes stack frame' report &&
        ! grep -qE ' [1-9][0-9]* bytes (stack frame|spill)' report
}

compile_for_mesa() {
    local bytes
    bytes=$("$(dirname "$write_programs")/private_bytes" "$1.cl" "$(<"$1.options") ${stand_ins[*]}" \
        2>report) || ! cat report || return
    echo -n " $bytes private bytes"
    ((bytes == 0))
}

compile_for_intel() {
    ocloc compile -q -file "$1.cl" -device "$target" -options "$(<"$1.options")"
}

case $target in
gfx*) compile=compile_for_amd ;;
sm_*) compile=compile_for_nvidia ;;
llvmpipe | radeonsi) compile=compile_for_mesa ;;
*) compile=compile_for_intel ;;
esac
compiled=0 failed=0
for source in *.cl; do
    echo -n "${source%.cl}"
    if "$compile" "${source%.cl}"; then
        compiled=$((compiled + 1))
        echo
    else
        failed=$((failed + 1))
        echo " FAILED"
    fi
done
echo "$target: $compiled compiled, $failed failed"
((failed == 0))
