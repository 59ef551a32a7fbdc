// cuBLASLt's MXFP8 GEMM, and its plain FP8 GEMM, which also runs before Blackwell. The library is
// hundreds of megabytes, so it is loaded at run time and the rest of the target works without it.
#include <cublasLt.h>
#include <dlfcn.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "cuda/architecture.hpp"
#include "device/types.hpp"

namespace mxconform::device::cuda {
namespace {

constexpr std::size_t kAlignment = 16;
constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20;

const std::string& library_name() {
  static const std::string name = "libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR);
  return name;
}

void* library() {
  static void* const handle = dlopen(library_name().c_str(), RTLD_LAZY);
  return handle;
}

template <class Function>
Function* find(const char* name) {
  void* symbol = dlsym(library(), name);
  if (symbol == nullptr) throw std::runtime_error(library_name() + " lacks " + name);
  return reinterpret_cast<Function*>(symbol);
}

#define MXCONFORM_LT(name) find<decltype(cublasLt##name)>("cublasLt" #name)
#define MXCONFORM_LT_CHECKED(name, ...) check_status(MXCONFORM_LT(name)(__VA_ARGS__), #name)

void check_status(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cublasLt") + call + ": " +
                           MXCONFORM_LT(GetStatusString)(status));
}

cublasLtHandle_t handle() {
  static cublasLtHandle_t handle = nullptr;
  if (handle == nullptr) MXCONFORM_LT_CHECKED(Create, &handle);
  return handle;
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

// cuBLAS is column-major, so it sees each of our matrices transposed.
Owned<cublasLtMatrixLayout_t> layout_of(const mxconform_tensor& matrix, cudaDataType type) {
  cublasLtMatrixLayout_t layout = nullptr;
  MXCONFORM_LT_CHECKED(MatrixLayoutCreate, &layout, type, matrix.columns, matrix.rows,
                       matrix.row_stride);
  return {layout, MXCONFORM_LT(MatrixLayoutDestroy)};
}

struct Gemm {
  cudaDataType a_type;
  cudaDataType b_type;
  bool scaled;

  // It computes the transposed result, B x A', so our B is its A. FP8 needs just this "TN" form.
  Owned<cublasLtMatmulDesc_t> describe(const Call& call) const {
    cublasLtMatmulDesc_t created = nullptr;
    MXCONFORM_LT_CHECKED(MatmulDescCreate, &created, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    Owned<cublasLtMatmulDesc_t> product(created, MXCONFORM_LT(MatmulDescDestroy));
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
      MXCONFORM_LT_CHECKED(MatmulDescSetAttribute, created, attribute, &value, sizeof value);
    };
    set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    if (scaled) {
      set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0);
      set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0);
      set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, call.inputs[2].data);
      set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, call.inputs[0].data);
    }
    return product;
  }

  // Its default choice of kernel would assume an alignment of 256 bytes.
  static Owned<cublasLtMatmulPreference_t> preference() {
    cublasLtMatmulPreference_t created = nullptr;
    MXCONFORM_LT_CHECKED(MatmulPreferenceCreate, &created);
    Owned<cublasLtMatmulPreference_t> owned(created, MXCONFORM_LT(MatmulPreferenceDestroy));
    const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      MXCONFORM_LT_CHECKED(MatmulPreferenceSetAttribute, created, attribute, &value, sizeof value);
    };
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{kWorkspaceBytes});
    for (const auto operand :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
      set(operand, std::uint32_t{kAlignment});
    }
    return owned;
  }

  void operator()(const Call& call) const {
    static Scratch workspace;
    const mxconform_tensor& a = call.inputs[scaled ? 1 : 0];
    const mxconform_tensor& b = call.inputs[scaled ? 3 : 1];
    const mxconform_tensor& results = call.outputs[0];
    const auto product = describe(call);
    const auto a_layout = layout_of(a, a_type);
    const auto b_layout = layout_of(b, b_type);
    const auto result_layout = layout_of(results, CUDA_R_32F);
    cublasLtMatmulHeuristicResult_t choice{};
    int choices = 0;
    MXCONFORM_LT_CHECKED(MatmulAlgoGetHeuristic, handle(), product.get(), b_layout.get(),
                         a_layout.get(), result_layout.get(), result_layout.get(),
                         preference().get(), 1, &choice, &choices);
    if (choices == 0) throw std::runtime_error("cuBLASLt has no kernel for this shape");
    const float one = 1;
    const float zero = 0;
    MXCONFORM_LT_CHECKED(Matmul, handle(), product.get(), &one, b.data, b_layout.get(), a.data,
                         a_layout.get(), &zero, results.data, result_layout.get(), results.data,
                         result_layout.get(), &choice.algo,
                         workspace.reserve<std::byte>(kWorkspaceBytes), kWorkspaceBytes, nullptr);
  }
};

template <class Element>
constexpr cudaDataType kType = std::is_same_v<Element, E4m3> ? CUDA_R_8F_E4M3 : CUDA_R_8F_E5M2;

template <class A, class B>
void add_gemms(Routes& routes, Architecture architecture) {
  for (const bool scaled : {true, false}) {
    const std::string options =
        scaled ? ":a-scales=cublas:b-scales=cublas:padding=zero" : ":a-scales=none:b-scales=none";
    const auto add = [gemm = Gemm{kType<A>, kType<B>, scaled}](Device& gpu, const Route& route) {
      if (library() == nullptr) {
        gpu.library().not_offered(route.operation, library_name() + " is not on the library path");
        return;
      }
      gpu.add_launcher(route.operation, gemm)
          .rows(16)
          .columns(16)
          .length(kBlockSize)
          .contiguous()
          .aligned(kAlignment);
    };
    const bool present = has(architecture, scaled ? Feature::kBlockScaledCublas : Feature::kFp8);
    routes.push_back({operation({"gemm", A::kName, B::kName, "f32"}, options + ":as=cublaslt"),
                      present ? Engine::kLibrary : Engine::kAbsent, nullptr, add});
  }
}

}  // namespace

// cuBLASLt does not multiply E5M2 by E5M2.
void add_cublas_routes(Routes& routes, Architecture architecture) {
  add_gemms<E4m3, E4m3>(routes, architecture);
  add_gemms<E4m3, E5m2>(routes, architecture);
  add_gemms<E5m2, E4m3>(routes, architecture);
}

}  // namespace mxconform::device::cuda
