# shellcheck shell=bash
# Installs what is missing and builds into build/. Sourced by tools/test, tools/quickstart and
# .ci/run. It sets $root and $build, prints only to stderr, and leaves the current folder alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# Debian's and Ubuntu's names.
build_packages=(build-essential cmake pkg-config ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev
    libxxhash-dev libpng-dev libjpeg-dev libexif-dev libcsv-dev check)
test_packages=(python3-pytest python3-numpy python3-pil python3-png python3-matplotlib)
# A simulated GPU, compilers for AMD, Intel and NVIDIA, and what runs Mesa.
slow_test_packages=(oclgrind llvm-14 clang-15 rocm-device-libs intel-opencl-icd libclc-15
    bubblewrap)

# Newer releases supply some of these names through another package.
installed_packages() {
    dpkg-query --show --showformat='${db:Status-Status},${Package},${Provides}\n' |
        sed -n 's/^installed,//p' | tr ',' '\n' | awk 'NF { print $1 }'
}

# install_packages NAME...
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of: $*" >&2
        return 0
    fi
    local installed package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    installed=$(installed_packages)
    for package; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable third-party source fails the update, but need not stop the install.
    "${apt[@]}" update >&2 || true
    "${apt[@]}" -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
    install_packages "${build_packages[@]}"
}

install_test_packages() {
    install_packages "${build_packages[@]}" "${test_packages[@]}"
}

install_slow_test_packages() {
    install_packages "${slow_test_packages[@]}"
    # Debian 13's, whatever this system is. tests/portability/mesa.sh runs programs on it.
    unpack_debian "$build/mesa" trixie --include=mesa-opencl-icd,mesa-drm-shim
}

# This system's, such as "bookworm".
debian_release() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# unpack_debian FOLDER RELEASE MMDEBSTRAP_OPTION..., unless it is there. Nothing is installed.
unpack_debian() {
    [[ ! -d $1 ]] || return 0
    install_packages mmdebstrap debian-archive-keyring
    echo "Unpacking Debian's packages into $1" >&2
    rm -rf "$1.part"
    mkdir -p "$(dirname "$1")"
    mmdebstrap --quiet --mode=chrootless --variant=extract "${@:3}" "$2" "$1.part" >&2 &&
        mv -T "$1.part" "$1"
}

# build_target TARGET [CMAKE_OPTION...]
build_target() {
    local target=$1
    shift
    cmake -S "$root" -B "$build" --log-level=WARNING "$@" >&2 &&
        cmake --build "$build" --parallel "$(nproc)" --target "$target" >&2
}

# All test stages share one set of compiled programs.
use_test_environment() {
    export CLPOOL_DEVICE=${CLPOOL_DEVICE:-cpu}
    export CLPOOL_CACHE_DIR=$build/cache/clpool
    export POCL_CACHE_DIR=$build/cache/pocl
    export CLPOOL_TUNING_FILE=off
    unset CLPOOL_VERBOSE
}
