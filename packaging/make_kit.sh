#!/usr/bin/env bash
# make_kit.sh OUT PACKAGE...: packs those packages' headers and libraries, for a node that can install nothing.
set -euo pipefail
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
libraries=$stage/usr/lib/x86_64-linux-gnu

# Packages that only name another, such as libboost-dev, keep their files in that one.
mapfile -t packages < <(printf '%s\n' "${@:2}"; dpkg-query -W -f '${Depends}\n' "${@:2}" | grep -oP '\blib(boost(-context)?[0-9.]+|glib2\.0|gmp|gtest)-dev')
dpkg -L "${packages[@]}" | grep -E '^/usr/((include|lib|share/(cmake|eigen3))/|bin/protoc$)' | grep -vE '/lib(crypto|ssl|curl|gmp|mpfr|z|protobuf|icu[a-z0-9]+|g[a-z]+-2\.0)\.a$' |
  tar -cf - --no-recursion -T - 2>/dev/null | tar -xf - -C "$stage"
for link in "$libraries"/*.so; do
  library=$(realpath "/${link#"$stage"/}")
  # The C and C++ run times have to be the node's own.
  { echo "$library"; ldd "$library" | grep -oP '=> \K/\S+' | grep -vE '/lib(c|m|stdc\+\+|gcc_s|gomp|resolv)\.so' || true; } |
    xargs realpath | xargs cp -n -t "$libraries"
  ln -sf "$(basename "$library")" "$link"
done
cp -n -t "$libraries" "$(realpath "$(ldd /usr/bin/protoc | grep -oP '=> \K/\S+/libprotoc\S+')")"
/sbin/ldconfig -n "$libraries" # It links each library to its short name.
XZ_OPT='-T0 -6' tar -cJf "$1" -C "$stage" usr
du -h "$1"
