#!/usr/bin/env bash
# Usage: compile.sh WRITE_PROGRAMS TARGET float32|float16 [all]
# Compiles the programs that a GPU would be given, for an AMD target (gfx...) with clang or for an
# Intel one with ocloc. Fails if one does not compile, or on AMD keeps anything in scratch memory,
# which is as slow as any other global memory.
set -euo pipefail
write_programs=$1 target=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$write_programs" "$folder" "${@:3}"
cd "$folder"

compile_for_amd() {
    local libraries=(/usr/lib/*/amdgcn/bitcode)
    clang-15 -x cl --target=amdgcn-amd-amdhsa -mcpu="$target" -O3 -S -o program.s \
        --rocm-device-lib-path="${libraries[0]}" "@$1.options" "$1.cl" || return
    grep -oE '^; (NumVgprs|ScratchSize|LDSByteSize|Occupancy): [0-9]+' program.s | tr -d ';\n'
    grep -q '^; ScratchSize: 0$' program.s
}

compile_for_intel() {
    ocloc compile -q -file "$1.cl" -device "$target" -options "$(<"$1.options")"
}

if [[ $target == gfx* ]]; then compile=compile_for_amd; else compile=compile_for_intel; fi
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
