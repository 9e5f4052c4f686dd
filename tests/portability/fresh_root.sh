#!/usr/bin/env bash
# Usage: fresh_root.sh readme|wheel RELEASE     for example: fresh_root.sh readme trixie
# Makes a minimal Debian, tries clpool there as a new user would, and removes it. Needs root.
#   readme  times the README's two commands on the last commit
#   wheel   installs the wheel in dist/ beside only Python and PoCL, and trains with PyTorch
set -euo pipefail

readme() {
    cd /clpool
    time tools/quickstart
    time tools/test
}

wheel() {
    python3 -m venv /venv
    PATH=/venv/bin:$PATH
    pip install --quiet --no-compile /clpool/dist/*.whl
    if clpool devices; then return 1; fi # there is no driver yet, and it says what to install
    apt-get -qq install -y --no-install-recommends ocl-icd-libopencl1 pocl-opencl-icd >/dev/null
    if ldconfig -p | grep clblast; then return 1; fi
    clpool devices
    time clpool selftest --report /report.txt
    clpool selftest --filter conv/clblast
    pip install --quiet --no-compile torch
    python /clpool/tests/portability/train_step.py
}

if [[ ${1:-} == --inside ]]; then
    "$2"
    exit
fi
if [[ $# != 2 || ! $1 =~ ^(readme|wheel)$ ]]; then
    echo "Usage: fresh_root.sh readme|wheel RELEASE" >&2
    exit 2
fi

# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"
install_packages git mmdebstrap debian-archive-keyring
cd "$root"
options=()
# pip there trusts the certificates that this system does.
[[ $1 == readme ]] || options=(--include=python3-venv --customize-hook='copy-in dist /clpool'
    --customize-hook='copy-in /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs')
# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root as $1
mmdebstrap --mode=root --variant=minbase --format=null \
    --customize-hook='git archive --prefix=clpool/ HEAD | tar -x -C "$1"' "${options[@]}" \
    --customize-hook='chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin \
        PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
        /clpool/tests/portability/fresh_root.sh --inside '"$1" "$2"
