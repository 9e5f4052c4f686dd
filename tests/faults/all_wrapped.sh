#!/usr/bin/env bash
# Fails if the library makes an OpenCL call or an allocation that the tests cannot fail.
#   all_wrapped.sh LIBRARY FAULTY_LIBRARY
set -euo pipefail

called=$(nm -D --undefined-only --format=just-symbols "$1" | sed 's/@.*//' |
    grep -E '^(cl[A-Z].*|.*alloc|.*memalign|strn?dup|v?asprintf|getline)$' | sort)
wrapped=$(nm -D --defined-only --format=just-symbols "$2" | sed -n 's/^__wrap_//p' | sort)
missing=$(comm -23 <(echo "$called") <(echo "$wrapped"))
if [[ $missing ]]; then
    echo "Add to tests/faults/wrap_*.c: $missing" >&2
    exit 1
fi
