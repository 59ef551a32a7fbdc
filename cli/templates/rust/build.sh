#!/bin/sh
# Builds adapter.so. Arguments go to cargo.
set -e
here=$(dirname "$0")
rm -f "$here/adapter.so" # or a failed build would leave the old one to be tested
cargo build --release --manifest-path "$here/Cargo.toml" --target-dir "$here/target" "$@"
cp "$here/target/release/libadapter.so" "$here/adapter.so"
