# shellcheck shell=bash disable=SC2034,SC2154
# NVIDIA's compiler, static runtime and disassembler, from its wheels, and cuBLAS's headers.
install_sdk() {
  from_conda_forge --no-deps 'libcublas-dev==13.3.0.5'
  from_pypi "$scratch" nvidia-{nvvm,cuda-{nvcc,crt,runtime,cccl,cuobjdump,nvdisasm}}==13.2.86
  mkdir "$scratch/cublas"
  mv "$prefix"/* "$scratch/cublas"
  mv "$scratch"/nvidia/cu13/* "$prefix"
  mv "$scratch"/cublas/targets/*/include/cublas*.h "$prefix/include"
  ln -s lib "$prefix/lib64" # where nvcc looks
}
