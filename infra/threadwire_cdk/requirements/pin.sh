#!/bin/sh
# Pins each layer's packages, with hashes, at the versions that the tests run on. It needs uv on the PATH.
set -eu
cd "$(dirname "$0")"

# pin NAME [FILE...] writes NAME.txt, without the packages that the FILEs already hold.
pin() {
    name=$1
    shift
    # shellcheck disable=SC2046
    uv pip compile "$name.in" --output-file "$name.txt" --constraints ../../../requirements/dev.txt \
        --generate-hashes --no-header --no-annotate --quiet --python-version 3.15 --python-platform linux \
        $(sed -n 's/^\([a-z0-9._-]*\)==.*/--no-emit-package=\1/p' /dev/null "$@")
    grep '^[^#]' "$name.txt" > "$name.tmp"
    mv "$name.tmp" "$name.txt"
}

pin base
pin hosted base.txt
for provider in anthropic google openai; do
    pin "$provider" base.txt hosted.txt
done
