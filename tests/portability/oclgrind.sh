#!/usr/bin/env bash
# Usage: oclgrind.sh PROGRAM [ARGUMENT...]
# Runs a program that has suit_oclgrind.c on Oclgrind, as a small GPU, and fails on any report.
# The pooling suites narrow to CLPOOL_TEST_VARIANT, CLPOOL_TEST_OPERATION and CLPOOL_TEST_SEED.
set -euo pipefail
log=$(mktemp)
trap 'rm -f "$log"' EXIT

status=0
CLPOOL_DEVICE=oclgrind oclgrind --data-races --uninitialized --log "$log" --max-errors 10 \
    --build-options -disable-llvm-passes --num-threads 1 \
    --max-wgsize 64 --local-mem-size 16384 --compute-units 4 "$@" || status=$?
if [[ -s $log ]]; then
    cat "$log"
    echo "Oclgrind found faults"
    exit 1
fi
exit "$status"
