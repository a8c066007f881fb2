# shellcheck shell=bash
# What the scripts and the Dockerfile share. Source it; it writes only to stderr.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "$*"
    exit 1
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt-get, so install your own equivalents of: $*"
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "Run this as root first: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing ${missing[*]}"
    "${apt[@]}" update >&2
    "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs what building and running duewheel takes, and any further packages named. GCC needs make
# to link on several cores.
install_build_packages() {
    install_packages gcc libc6-dev cmake make ninja-build pkg-config ca-certificates tzdata \
        libcurl4-openssl-dev libglib2.0-dev libjansson-dev libjemalloc-dev libmicrohttpd-dev \
        libgnutls28-dev libsodium-dev libpq-dev libsqlite3-dev libyaml-dev zlib1g-dev "$@"
}

# Installs Node, and the tools that package.json names.
install_node_tools() {
    command -v npm >/dev/null || install_packages nodejs npm
    (cd "$root" && npm ci --no-audit --no-fund --loglevel=error)
}

# configure NAME [CMAKE_OPTION...] sets up the folder build/NAME.
configure() {
    cmake -S "$root" -B "$root/build/$1" -G Ninja --log-level=WARNING -DDUEWHEEL_POSTGRES=ON \
        "${@:2}" >/dev/null
}

# build NAME [TARGET...] shows its progress on a terminal, and elsewhere only what went wrong.
build() {
    local quiet=(--quiet)
    [[ ! -t 2 ]] || quiet=()
    ninja -C "$root/build/$1" -j "$(nproc)" "${quiet[@]}" "${@:2}" >&2
}

# Leaves the program in build/release/duewheel.
build_release() {
    [[ -x $root/build/release/duewheel ]] || say "Building duewheel"
    configure release -DCMAKE_BUILD_TYPE=Release
    build release duewheel
}

# The same program, which has to compile without a warning, and the benchmark's own beside it.
build_benchmark() {
    configure release -DCMAKE_BUILD_TYPE=Release -DDUEWHEEL_TESTS=ON -DDUEWHEEL_WERROR=ON
    build release duewheel bench_tools
}
