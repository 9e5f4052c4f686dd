#!/usr/bin/env bash
# One check of clpool as its users receive it: check.sh CHECK BUILD_FOLDER LIBRARY_FOLDER_NAME
set -euo pipefail
shopt -s inherit_errexit
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
check=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
prefix=$work/moved
libraries=$prefix/$3

install_and_move() {
    cmake --install "$build" --prefix "$work/installed" >/dev/null
    mv "$work/installed" "$prefix"
}

prints_the_example_output() {
    "$@" >output.txt
    diff "$here/example_output.txt" output.txt
}

loads_the_installed_library() {
    local path
    path=$(ldd "$1" | sed -n 's/.*libclpool\.so\.0 => \(.*\) (.*/\1/p')
    [[ $path -ef $libraries/libclpool.so.0 ]]
}

needs_no_clpool_library() {
    [[ $(ldd "$1") != *libclpool* ]]
}

exported_names() {
    nm --dynamic --defined-only "$build/libclpool.so" | awk '{ print $3 }' | sort
}

example() {
    prints_the_example_output "$build/examples/pool"
    # The manual shows it whole.
    [[ $(<"$root/docs/api.md") == *"$(<"$root/examples/pool.c")"* ]]
}

exports() {
    cat "$root"/include/clpool/*.h | tr '\n' ' ' | grep -oE 'CLPOOL_API [a-z][^(;]*\(' |
        grep -oE 'clpool_\w+\($' | tr -d '(' | sort >declared.txt
    exported_names | diff declared.txt -
    # A static link sees hidden names too. Sanitizers add their own, which start with __.
    nm --extern-only --defined-only "$build/libclpool.a" |
        awk 'NF == 3 && $3 !~ /^(clpool_|clp_|__)/ { print "no prefix: " $3; bad = 1 } END { exit bad }'
}

cmake_consumer() {
    install_and_move
    cp "$here"/consumer/* "$root/examples/pool.c" .
    exported_names | sed 's/.*/auto *address_of_& = \&&;/' >every_function.h
    cmake -S . -B built -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build built
    loads_the_installed_library built/pool_shared
    prints_the_example_output built/pool_shared
    needs_no_clpool_library built/pool_static
    prints_the_example_output built/pool_static
    built/from_cpp
}

# compile_example OUTPUT PKG_CONFIG_OPTION...
compile_example() {
    local flags
    flags=$(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs "${@:2}" clpool)
    # shellcheck disable=SC2086 # both hold several words
    "$CC" $CFLAGS "$root/examples/pool.c" -o "$1" $flags -Wl,-rpath,"$libraries"
}

pkg_config_consumer() {
    install_and_move
    compile_example pool_shared
    loads_the_installed_library pool_shared
    prints_the_example_output ./pool_shared
    rm "$libraries"/libclpool.so*
    compile_example pool_static --static
    needs_no_clpool_library pool_static
    prints_the_example_output ./pool_static
}

installed_command() {
    install_and_move
    needs_no_clpool_library "$prefix/bin/clpool" || loads_the_installed_library "$prefix/bin/clpool"
    "$prefix/bin/clpool" devices
}

"$check"
