#!/usr/bin/env bash
# Usage: windows.sh [CTEST_OPTION...]
# Cross-builds for Windows. Wine, over this system's PoCL, then runs the runtime's tests, the
# self-test, and the tests of the command and of the Python package. Python needs micromamba.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"
# shellcheck source=.ci/venv.sh
source "$root/.ci/venv.sh"
prefix=$build/windows-root

# Debian has Check for MinGW only as source.
build_check() {
    local work=$prefix/check mirror
    rm -rf "$work"
    mkdir -p "$work/lists/partial"
    mirror=$(cd "$work" && apt-get download --print-uris check | sed "s|^'||; s|/pool/.*||")
    echo "deb-src $mirror $(debian_release) main" >"$work/sources.list"
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work")
    (cd "$work" && "${apt[@]}" update && "${apt[@]}" source check)
    cmake -S "$work"/check-*/ -B "$work/build" --log-level=WARNING -DBUILD_TESTING=OFF \
        -DCMAKE_TOOLCHAIN_FILE="$root/cmake/mingw.cmake" -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_EXE_LINKER_FLAGS=-static -DCMAKE_C_FLAGS=-w -Wno-deprecated
    cmake --build "$work/build" --parallel "$(nproc)" --target install
    ln -sf libcheck.a "$prefix/lib/libcheck_pic.a" # the name in Debian's check.pc
}

install_packages gcc-mingw-w64-x86-64-win32 wine wine64 dpkg-dev
[[ -e $prefix/lib/pkgconfig/check.pc ]] || build_check
"$root/tools/cross-build" windows -DCLPOOL_BUILD_TESTS=ON -DCMAKE_CROSSCOMPILING_EMULATOR=wine

use_test_environment
export WINEPREFIX=$prefix/wine WINEPATH=Z:$build/windows WINEDEBUG=-all LC_ALL=C.UTF-8
export CLPOOL_CACHE_DIR=$build/cache/clpool-windows
wineboot --init
cd "$build/windows"
ctest --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
wine clpool.exe selftest --all

python=$build/windows-python
CONDA_SUBDIR=win-64 make_conda_prefix "$python" python=3.11
make_venv "$prefix/pip" /dev/null
"$prefix/pip/bin/pip" install --quiet --upgrade --target "$prefix/packages" --platform win_amd64 \
    --python-version 3.11 --only-binary :all: 'numpy<2' pytest colorama
cp -r "$root"/python/{clpool,_clpool_command} "$prefix/packages"
cp libclpool.dll clpool.exe "$prefix/packages/clpool"
unset WINEPATH
# Under Wine, Python takes only pipes and terminals as its standard streams.
: | PYTHONPATH=Z:$prefix/packages wine "$python/python.exe" -m pytest -q -p no:cacheprovider \
    "Z:$root/tests/portability/on_windows.py" 2>&1 | cat
