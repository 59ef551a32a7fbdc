// The forms that a __device__ callable may take, and how one thread feeds each. C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "call.hpp"
#include "device_runtime.hpp"

namespace mxconform {

// The values or codes of a packed conversion, in the order of the batch.
template <class T, unsigned kCount>
struct Lanes {
  T items[kCount];

  __host__ __device__ T& operator[](unsigned lane) { return items[lane]; }
  __host__ __device__ const T& operator[](unsigned lane) const { return items[lane]; }
};

namespace device {

inline constexpr std::size_t kMostParameters = 5;

struct Operand {
  void* data;
  std::size_t row_stride;

  template <class T>
  __device__ T* row(std::size_t index) const {
    return static_cast<T*>(data) + index * row_stride;
  }
};

// A call's operands, in the order of the callable's parameters.
struct Operands {
  Operand parameters[kMostParameters];
  Operand result;
  std::size_t rows;
};

// A callable's types as data, since nvcc hides those of a __device__ lambda from host code.
struct Description {
  std::uint32_t parameters[kMostParameters];
  std::uint32_t parameter_count;
  std::uint32_t result;
  std::uint32_t lanes;
  bool takes_block;
  bool returns;
  bool writes_last_parameter;
  bool sweeps;

  std::string signature() const {
    const std::uint32_t inputs = parameter_count - (writes_last_parameter ? 1 : 0);
    std::string text = takes_block ? "block " : "value ";
    for (std::uint32_t i = 0; i < inputs; ++i) {
      text += (i == 0 ? "" : ",") + detail::type_name(parameters[i]);
    }
    text += " -> ";
    if (returns) text += detail::type_name(result) + (writes_last_parameter ? "," : "");
    if (writes_last_parameter) text += detail::type_name(parameters[inputs]);
    return text;
  }
};

template <class T>
inline constexpr std::uint32_t kTypeOf = detail::type_of<std::remove_pointer_t<T>>();

// A lone value is one lane.
template <class T>
struct AsLanes {
  using Item = T;
  static constexpr unsigned kLanes = 1;
};

template <class T, unsigned kCount>
struct AsLanes<Lanes<T, kCount>> {
  using Item = T;
  static constexpr unsigned kLanes = kCount;
};

// encode, decode and scaled-encode: values, then the scale and the random word where there are any.
template <class Result, class Values, class... Extra>
struct ValueForm {
  using In = typename AsLanes<Values>::Item;
  using Out = typename AsLanes<Result>::Item;
  static constexpr unsigned kLanes = AsLanes<Values>::kLanes;
  static_assert(kLanes == AsLanes<Result>::kLanes, "each lane needs one result");

  static constexpr bool kSweeps = std::is_same_v<In, float> && std::is_same_v<Out, std::uint8_t> &&
                                  (!std::is_same_v<Extra, std::uint32_t> && ...);

  __host__ __device__ static constexpr Description describe() {
    return {{kTypeOf<In>, kTypeOf<Extra>...},
            1 + sizeof...(Extra),
            kTypeOf<Out>,
            kLanes,
            /*takes_block=*/false,
            /*returns=*/true,
            /*writes_last_parameter=*/false,
            kSweeps};
  }

  template <class F>
  __device__ static Lanes<Out, kLanes> convert(const F& function, const Lanes<In, kLanes>& values,
                                               Extra... extra) {
    if constexpr (std::is_same_v<Values, In>) {
      return {{function(values[0], extra...)}};
    } else {
      return function(values, extra...);
    }
  }

  // `scale` holds a scale's code or its float's bits.
  template <class F>
  __device__ static Lanes<Out, kLanes> convert_in_order(const F& function, std::uint32_t first,
                                                        [[maybe_unused]] std::uint32_t scale) {
    Lanes<float, kLanes> values{};
#pragma unroll
    for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = from_bits<float>(first + lane);
    return convert(function, values, from_bits<Extra>(scale)...);
  }

  template <class F>
  __device__ static void run(const F& function, const Operands& operands, std::size_t thread) {
    run(function, operands, thread * kLanes, std::index_sequence_for<Extra...>());
  }

 private:
  template <class T>
  __device__ static T from_bits(std::uint32_t bits) {
    if constexpr (std::is_same_v<T, float>) {
      return __uint_as_float(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  // Each value has a random word; the whole call has one scale.
  template <class T>
  __device__ static T extra(const Operand& operand, std::size_t first) {
    return *operand.row<T>(std::is_same_v<T, std::uint32_t> ? first : 0);
  }

  template <class F, std::size_t... kIndex>
  __device__ static void run(const F& function, const Operands& operands, std::size_t first,
                             std::index_sequence<kIndex...> /*extras*/) {
    const In* in = static_cast<const In*>(operands.parameters[0].data) + first;
    Out* out = static_cast<Out*>(operands.result.data) + first;
    const std::size_t left = operands.rows - first;
    Lanes<In, kLanes> values{};
#pragma unroll
    for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = in[lane < left ? lane : 0];
    const Lanes<Out, kLanes> results =
        convert(function, values, extra<Extra>(operands.parameters[1 + kIndex], first)...);
#pragma unroll
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if (lane < left) out[lane] = results[lane];
    }
  }
};

// quantize, dequantize and dot: a thread takes one block, or one pair of blocks.
template <class Result, class... Parameter>
struct BlockForm {
  static constexpr bool kSweeps = false;

  __host__ __device__ static constexpr Description describe() {
    constexpr bool kWrites =
        ((std::is_pointer_v<Parameter> && !std::is_const_v<std::remove_pointer_t<Parameter>>) ||
         ...);
    return {{kTypeOf<Parameter>...}, sizeof...(Parameter),    kTypeOf<Result>, /*lanes=*/1,
            /*takes_block=*/true,    !std::is_void_v<Result>, kWrites,         kSweeps};
  }

  template <class F>
  __device__ static void run(const F& function, const Operands& operands, std::size_t row) {
    run(function, operands, row, std::index_sequence_for<Parameter...>());
  }

 private:
  template <class T>
  __device__ static T argument(const Operand& operand, std::size_t row) {
    if constexpr (std::is_pointer_v<T>) {
      return operand.row<std::remove_pointer_t<T>>(row);
    } else {
      return *operand.row<T>(row);
    }
  }

  template <class F, std::size_t... kIndex>
  __device__ static void run(const F& function, const Operands& operands, std::size_t row,
                             std::index_sequence<kIndex...> /*parameters*/) {
    if constexpr (std::is_void_v<Result>) {
      function(argument<Parameter>(operands.parameters[kIndex], row)...);
    } else {
      *operands.result.row<Result>(row) =
          function(argument<Parameter>(operands.parameters[kIndex], row)...);
    }
  }
};

template <class Method>
struct FormOfMethod;

template <class F, class Result, class... Parameter>
struct FormOfMethod<Result (F::*)(Parameter...) const> {
  using Type = std::conditional_t<(std::is_pointer_v<Parameter> || ...),
                                  BlockForm<Result, std::decay_t<Parameter>...>,
                                  ValueForm<Result, std::decay_t<Parameter>...>>;
};

// For a __device__ lambda, this may be named in device code alone.
template <class F>
using FormOf = typename FormOfMethod<decltype(&F::operator())>::Type;

template <class F>
struct Describe {
  Description* answer;
  __device__ void operator()(std::size_t /*thread*/) const { *answer = FormOf<F>::describe(); }
};

#ifdef __NVCC__
template <class F>
inline constexpr bool kTypesHidden = __nv_is_extended_device_lambda_closure_type(F);
#else
template <class F>
inline constexpr bool kTypesHidden = false;
#endif

template <class F>
Description description_of() {
  if constexpr (kTypesHidden<F>) {
    return ask<Description, Describe<F>>();
  } else {
    return FormOf<F>::describe();
  }
}

// Spares the compiler a sweep that is known to be of no use.
template <class F>
constexpr bool may_sweep() {
  if constexpr (kTypesHidden<F>) {
    return true;
  } else {
    return FormOf<F>::kSweeps;
  }
}

template <class F>
struct Apply {
  F function;
  Operands operands;
  __device__ void operator()(std::size_t thread) const {
    FormOf<F>::run(function, operands, thread);
  }
};

// Throws unless the call has the operands that the callable takes.
inline Operands operands_of(const Call& call, const Description& form) {
  const std::size_t written = form.writes_last_parameter ? 1 : 0;
  if (call.input_count + written != form.parameter_count ||
      call.output_count != written + (form.returns ? 1 : 0)) {
    throw std::invalid_argument("the call does not fit " + form.signature());
  }
  const auto operand = [](const mxconform_tensor& tensor) {
    return Operand{tensor.data, tensor.row_stride};
  };
  Operands operands{};
  for (std::size_t i = 0; i < call.input_count; ++i) {
    operands.parameters[i] = operand(call.inputs[i]);
  }
  if (written != 0) {
    operands.parameters[call.input_count] = operand(call.outputs[call.output_count - 1]);
  }
  operands.result = operand(call.outputs[0]);
  operands.rows = form.takes_block ? call.outputs[0].rows : call.length;
  return operands;
}

}  // namespace device
}  // namespace mxconform
