# shellcheck shell=bash disable=SC2034,SC2154
# A Rust new enough for CubeCL, with clippy and rustfmt. The build then fetches the crates that
# adapters/cubecl/Cargo.toml pins.
install_sdk() {
  from_conda_forge --no-deps 'rust==1.96.0' "rust-std-$(uname -m)-unknown-linux-gnu==1.96.0"
}
