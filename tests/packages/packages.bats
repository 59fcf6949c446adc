#!/usr/bin/env bats
# From the Debian package, the tarball and a clone alike, the tools work outside the checkout.
load ../common

# works PREFIX
works() {
    mkdir traces
    cp "$FIXTURES/real/clang.json.gz" traces/
    local -x PATH=$1/bin:/usr/bin:/bin TL_BIN='' MAKEFLAGS=''
    contains "$(tl-report --text traces)" InstantiateFunction
    make -s -f "$1/share/tracelines/report.mk" TRACES=traces
    [ -s reports/all.html ]
    compgen -G "$1/share/man/man7/tl.7*" >/dev/null
}

build_and_install() {
    MAKEFLAGS='' make -s -j"$(nproc)" -C "$1" install CFLAGS=-O0 PREFIX="$PWD/prefix"
    rm -rf "$1"
}

@test "the Debian package" {
    MAKEFLAGS='' make -s -C "$ROOT" deb
    package=$(echo "$ROOT"/build/tracelines_*.deb)
    contains "$(dpkg-deb --field "$package" Depends)" libisal
    dpkg-deb --extract "$package" root
    works "$PWD/root/usr"
}

@test "the tarball" {
    MAKEFLAGS='' make -s -C "$ROOT" dist
    mkdir source
    tar -xzf "$ROOT"/build/tracelines-*.tar.gz -C source --strip-components 1
    build_and_install source
    works "$PWD/prefix"
}

@test "a clone" {
    git clone -q "file://$ROOT" source
    build_and_install source
    works "$PWD/prefix"
}

@test "bash completes options" {
    # shellcheck source=/dev/null
    source "$ROOT/scripts/completions/tracelines.bash"
    _tracelines tl-report --min
    same "${COMPREPLY[*]}" --min-dur
    same "$(complete -p | grep -c _tracelines)" $(($(find "$ROOT/tools" -name 'tl-*.c' | wc -l) + 1))
}

@test "zsh completes options" {
    cat >typing.zsh <<'ZSH'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D"
zpty -w shell $'tl-summarize --onl\t--version'
zpty -w shell exit
zpty -r shell
ZSH
    contains "$(timeout 20 zsh typing.zsh "$ROOT/scripts/completions")" 'tl-summarize (tracelines)'
}
