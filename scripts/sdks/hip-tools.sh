# shellcheck shell=bash disable=SC2034,SC2154
# What clang needs to build HIP device code without ROCm: a linker, the bundler and AMD's device
# libraries. Tests use the disassembler. The programs share the libraries of clang's own folder.
needs=(hip-host)
install_sdk() {
  from_conda_forge --no-deps {lld,clang-tools,llvm-tools-21}==21.1.8 rocm-device-libs==6.4.3
  mv "$prefix"/* "$scratch"
  mkdir "$prefix/bin"
  cp -L "$scratch"/bin/{lld,clang-offload-bundler} "$prefix/bin"
  cp -L "$scratch/bin/llvm-objdump-21" "$prefix/bin/llvm-objdump"
  cp -RL "$scratch/lib/amdgcn/bitcode" "$prefix"
  ln -s ../clang/lib "$prefix/lib"
}
