// The forms that a callable may take, each with the loop that feeds it a call's operands. C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>

#include "call.hpp"

namespace mxconform::detail {

template <class First, class... Rest>
std::string type_names() {
  return (type_name(type_of<First>()) + ... + ("," + type_name(type_of<Rest>())));
}

// The fixed inner count and the promise of no overlap let compilers vectorise at -O2. GCC forgets
// that promise if it inlines this function before `convert`.
template <class In, class Out, class Convert>
__attribute__((noinline)) void for_each_value(const In* __restrict values, Out* __restrict out,
                                              std::size_t count, Convert convert) {
  constexpr std::size_t kChunk = 64;
  std::size_t done = 0;
  for (; done + kChunk <= count; done += kChunk) {
    for (std::size_t lane = 0; lane < kChunk; ++lane)
      out[done + lane] = convert(values[done + lane], done + lane);
  }
  for (; done < count; ++done) out[done] = convert(values[done], done);
}

template <class Signature, class = void>
struct Form {
  static_assert(sizeof(Signature*) == 0, "docs/adapters.md lists the forms of a callable");
};

template <>
struct Form<void(const Call&)> {
  static std::string signature() { return ""; }
  template <class F>
  static void run(F& function, const Call& call) {
    function(call);
  }
};

template <>
struct Form<void(Limits&)> {
  static std::string signature() { return "limits -> f64"; }
  template <class F>
  static void run(F& function, const Call& call) {
    function(*reinterpret_cast<Limits*>(output<double>(call, 0).data()));
  }
};

// encode and decode, a batch at a time.
template <class In, class Out>
struct Form<void(const In*, Out*, std::size_t)> {
  static std::string signature() {
    return "value " + type_names<In>() + " -> " + type_names<Out>();
  }
  template <class F>
  static void run(F& function, const Call& call) {
    function(input<In>(call, 0).data(), output<Out>(call, 0).data(), call.length);
  }
};

// One value, then the scale and the random word where the operation has them.
template <class Out, class In, class... Extra>
struct Form<Out(In, Extra...), std::enable_if_t<!std::is_void_v<Out> && !std::is_pointer_v<In> &&
                                                (!std::is_pointer_v<Extra> && ...)>> {
  static std::string signature() {
    return "value " + type_names<In, Extra...>() + " -> " + type_names<Out>();
  }
  template <class F>
  static void run(F& function, const Call& call) {
    loop(function, call, std::index_sequence_for<Extra...>());
  }

 private:
  template <class T>
  static auto reader(const Call& call, std::size_t index) {
    const T* items = input<T>(call, index).data();
    if constexpr (std::is_same_v<T, std::uint32_t>) {
      return [items](std::size_t i) { return items[i]; };
    } else {
      return [scale = *items](std::size_t) { return scale; };
    }
  }

  template <class F, std::size_t... Index>
  static void loop(F& function, const Call& call, std::index_sequence<Index...> /*extras*/) {
    [&](auto... extra) {
      for_each_value(input<In>(call, 0).data(), output<Out>(call, 0).data(), call.length,
                     [&function, extra...](In value, [[maybe_unused]] std::size_t i) {
                       return function(value, extra(i)...);
                     });
    }(reader<Extra>(call, Index + 1)...);
  }
};

// quantize, one block.
template <class In, class Code, class Scale>
struct Form<Scale(const In*, Code*)> {
  static std::string signature() {
    return "block " + type_names<In>() + " -> " + type_names<Scale, Code>();
  }
  template <class F>
  static void run(F& function, const Call& call) {
    const auto values = input<In>(call, 0);
    const auto scales = output<Scale>(call, 0);
    const auto codes = output<Code>(call, 1);
    for (std::size_t i = 0; i < values.rows(); ++i)
      scales[i] = function(values.row(i), codes.row(i));
  }
};

// dequantize, one block.
template <class Scale, class Code, class Out>
struct Form<void(Scale, const Code*, Out*), std::enable_if_t<!std::is_pointer_v<Scale>>> {
  static std::string signature() {
    return "block " + type_names<Scale, Code>() + " -> " + type_names<Out>();
  }
  template <class F>
  static void run(F& function, const Call& call) {
    const auto scales = input<Scale>(call, 0);
    const auto codes = input<Code>(call, 1);
    const auto values = output<Out>(call, 0);
    for (std::size_t i = 0; i < values.rows(); ++i)
      function(scales[i], codes.row(i), values.row(i));
  }
};

// dot, one pair of blocks, then the addend where the operation has one.
template <class Out, class Scale, class A, class B, class... Addend>
struct Form<Out(Scale, const A*, Scale, const B*, Addend...)> {
  static std::string signature() {
    return "block " + type_names<Scale, A, Scale, B, Addend...>() + " -> " + type_names<Out>();
  }
  template <class F>
  static void run(F& function, const Call& call) {
    const auto a_scales = input<Scale>(call, 0);
    const auto a = input<A>(call, 1);
    const auto b_scales = input<Scale>(call, 2);
    const auto b = input<B>(call, 3);
    const auto results = output<Out>(call, 0);
    for (std::size_t i = 0; i < results.rows(); ++i) {
      results[i] =
          function(a_scales[i], a.row(i), b_scales[i], b.row(i), input<Addend>(call, 4)[i]...);
    }
  }
};

template <class Function>
struct SignatureOf;

template <class Signature>
struct SignatureOf<std::function<Signature>> {
  using Type = Signature;
};

template <class F>
using FormOf = Form<typename SignatureOf<decltype(std::function(std::declval<F>()))>::Type>;

}  // namespace mxconform::detail
