# shellcheck shell=sh
# What the scripts in this folder share. Source it from the repository's root.

tools=$PWD/.tools
# The tools installed here come last, so that the system's own are preferred.
PATH=$PATH:/usr/sbin:/sbin:$tools/bin

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'Error: %s\n' "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Installs the locked npm packages of a folder, unless they are there already.
npm_ci() {
    cmp -s "$1/package-lock.json" "$1/node_modules/.installed-lock.json" && return
    say "Installing the npm packages of $1"
    (cd "$1" && npm ci --no-audit --no-fund)
    cp "$1/package-lock.json" "$1/node_modules/.installed-lock.json"
}

# Installs system packages, given their name under apt, dnf, pacman and Homebrew.
system_install() {
    say "Installing $1"
    if have apt-get; then
        [ -n "${apt_updated:-}" ] || as_root apt-get -o DPkg::Lock::Timeout=600 -q update
        apt_updated=1
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get -o DPkg::Lock::Timeout=600 -qy install --no-install-recommends "$1"
    elif have dnf; then
        as_root dnf install -y "$2"
    elif have pacman; then
        as_root pacman -S --needed --noconfirm "$3"
    elif have brew; then
        brew install "$4"
    else
        die "Cannot install $1: found none of apt-get, dnf, pacman and brew. Install it and run this again."
    fi
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}
