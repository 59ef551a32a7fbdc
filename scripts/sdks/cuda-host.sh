# shellcheck shell=bash disable=SC2034,SC2154
# The CUDA Toolkit's headers, from NVIDIA's wheels.
install_sdk() {
  from_pypi "$scratch" nvidia-cuda-runtime==13.5.76 nvidia-cuda-crt==13.5.79 nvidia-cuda-cccl==13.3.5.0.6
  mv "$scratch/nvidia/cu13/include" "$prefix"
}
