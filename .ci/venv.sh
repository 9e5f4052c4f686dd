# shellcheck shell=bash
# Sourced after tools/setup.sh.

export PIP_DISABLE_PIP_VERSION_CHECK=1

# make_conda_prefix FOLDER PACKAGE..., unless it was made from the same packages
make_conda_prefix() {
    local folder=$1
    shift
    cmp -s <(echo "$*") "$folder/packages.txt" && return
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$@"
    echo "$*" >"$folder/packages.txt"
}

# make_venv FOLDER REQUIREMENTS [PYTHON [VENV_OPTION...]], unless it has the same requirements
make_venv() {
    cmp -s "$2" "$1/requirements.txt" && return
    install_packages python3-venv
    "${3:-python3}" -m venv --clear "${@:4}" "$1"
    "$1/bin/pip" install --quiet --no-compile -r "$2"
    cp "$2" "$1/requirements.txt"
}

# PyPI's PyTorch brings 5 GB, most of it CUDA. conda-forge has the same version for CPUs alone.
make_test_venv() {
    local requirements=.ci/test-requirements.txt base=()
    if command -v micromamba >/dev/null; then
        make_conda_prefix "$1-base" python=3.11 "$(sed -n 's/^torch=/pytorch-cpu=/p' "$requirements")" \
            "$(sed -n 's/^torchvision=\(=.*\)/torchvision\1=cpu*/p' "$requirements")"
        base=("$1-base/bin/python" --system-site-packages)
    fi
    make_venv "$1" "$requirements" "${base[@]}"
}
