include("${PROJECT_SOURCE_DIR}/cmake/sdks.cmake")
set(summary "CubeCL's FP8, FP4 and E8M0 types and its format constants")
mxconform_install_as_source(cubecl "${summary}" -DMXCONFORM_CUBECL_SOURCE=$HOME/cubecl)

mxconform_find_sdk(rust cubecl SUBFOLDER bin)
if(NOT rust AND MXCONFORM_CUBECL_SOURCE)
  find_path(MXCONFORM_CARGO_FOLDER cargo PATHS ENV PATH REQUIRED)
  set(rust "${MXCONFORM_CARGO_FOLDER}")
endif()
if(NOT rust)
  mxconform_list_target(cubecl SUMMARY "${summary}"
    MISSING "the Rust toolchain for CubeCL is not installed; run make sdks SDKS=cubecl")
  return()
endif()

# Cargo builds from a copy of the manifest, so that its lock file stays in the build folder.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Cargo.toml)
file(READ Cargo.toml manifest)
string(REPLACE "src/lib.rs" "${CMAKE_CURRENT_SOURCE_DIR}/src/lib.rs" manifest "${manifest}")

mxconform_find_sdk(checkout cubecl OWN_COPY MXCONFORM_CUBECL_SOURCE HOLDS crates/cubecl-ir/Cargo.toml)
if(MXCONFORM_CUBECL_SOURCE)
  # Not [patch], which Cargo ignores when the checkout has another version.
  string(REGEX REPLACE "(cubecl-[a-z]+) = { version = \"[^\"]*\"" "\\1 = { path = \"${checkout}/crates/\\1\""
    manifest "${manifest}")
  string(REGEX REPLACE "\nfloat[48] = [^\n]*\"=[^\n]*" "" manifest "${manifest}")
  string(REGEX REPLACE "\nversion = \"[^\"]*\"" "\nversion = \"0.0.0-own-copy\"" manifest "${manifest}")
endif()
file(GENERATE OUTPUT Cargo.toml CONTENT "${manifest}")

set(with_rust "${CMAKE_COMMAND}" -E env --modify "PATH=path_list_prepend:${rust}")
# Cargo knows what is out of date, so it is asked on every build.
add_custom_target(adapter-cubecl ALL VERBATIM BYPRODUCTS "${MXCONFORM_TARGET_DIR}/cubecl.so"
  COMMAND ${with_rust} cargo build --quiet --release --target-dir target
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different target/release/libmxconform_cubecl.so
    "${MXCONFORM_TARGET_DIR}/cubecl.so")
# `cargo clippy` would compile every dependency again; as a wrapper it reuses the build's.
add_custom_target(lint-cubecl VERBATIM
  COMMAND ${with_rust} cargo fmt --check
  COMMAND ${with_rust} RUSTC_WORKSPACE_WRAPPER=clippy-driver
    cargo rustc --quiet --release --target-dir target -- --deny warnings)
add_dependencies(lint-cubecl adapter-cubecl)
mxconform_list_target(cubecl SUMMARY "${summary}" FILE cubecl.so)
