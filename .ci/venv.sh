# shellcheck shell=bash
# Sourced after tools/setup.sh.

export PIP_DISABLE_PIP_VERSION_CHECK=1

# make_venv FOLDER REQUIREMENTS, unless it was made from the same requirements
make_venv() {
    cmp -s "$2" "$1/requirements.txt" && return
    install_packages python3-venv
    python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --no-compile -r "$2"
    cp "$2" "$1/requirements.txt"
}
