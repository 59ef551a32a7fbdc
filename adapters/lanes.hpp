// Feeds a call's operands to a library's scalar or packed conversion, for the built-in targets.
// Values move as bits: nothing here rounds, clamps or repairs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <mxconform/adapter.hpp>
#include <string>
#include <type_traits>

namespace mxconform::lanes {

inline constexpr std::size_t kBlock = 32;

template <class Item>
struct ValueFormat {
  using Bits = Item;
  std::string name;
};

inline const ValueFormat<double> kF64{"f64"};
inline const ValueFormat<float> kF32{"f32"};
inline const ValueFormat<std::uint16_t> kF16{"f16"};
inline const ValueFormat<std::uint16_t> kBf16{"bf16"};

inline std::string dotted(std::initializer_list<int> version) {
  std::string text;
  for (const int part : version) text += (text.empty() ? "" : ".") + std::to_string(part);
  return text;
}

// std::bit_cast, for vendors' types that are not trivially copyable.
template <class To, class From>
To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

template <class Values, class Bits>
inline constexpr std::size_t kLanesOf = sizeof(Values) / sizeof(std::array<Bits, 1>);

// Applies array<In, kLanes> -> array<Out, kLanes> along a column. Zeros pad the last group.
template <std::size_t kLanes, class In, class Out, class Convert>
void in_groups(const In* __restrict in, Out* __restrict out, std::size_t count,
               const Convert& convert) {
  const auto group = [&](std::size_t first, std::size_t size) {
    std::array<In, kLanes> items{};
    std::memcpy(items.data(), in + first, size * sizeof(In));
    const std::array<Out, kLanes> results = convert(items);
    std::memcpy(out + first, results.data(), size * sizeof(Out));
  };
  const std::size_t whole = count - count % kLanes;
  for (std::size_t first = 0; first < whole; first += kLanes) group(first, kLanes);
  if (whole < count) group(whole, count - whole);
}

// Packed codes lie kStride bits apart in a word, lane 0 lowest. A lone code keeps its whole byte,
// so that stray high bits are seen.
template <std::size_t kLanes, int kStride>
std::array<std::uint8_t, kLanes> split(std::uint64_t word) {
  constexpr unsigned kMask = kLanes == 1 ? 0xFF : (1U << kStride) - 1;
  std::array<std::uint8_t, kLanes> codes;
  for (std::size_t lane = 0; lane < kLanes; ++lane) codes[lane] = word >> lane * kStride & kMask;
  return codes;
}

template <int kStride, std::size_t kLanes>
std::uint64_t join(const std::array<std::uint8_t, kLanes>& codes) {
  std::uint64_t word = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    word |= std::uint64_t{codes[lane]} << lane * kStride;
  }
  return word;
}

template <class Action>
[[gnu::flatten]] void inlined(const Action& action) {
  action();
}

template <class Values, int kStride, class Bits, class Convert>
void encode(const Bits* values, std::uint8_t* codes, std::size_t count, const Convert& convert) {
  constexpr std::size_t kLanes = kLanesOf<Values, Bits>;
  const auto loop = [&] {
    in_groups<kLanes>(values, codes, count, [&](const std::array<Bits, kLanes>& items) {
      return split<kLanes, kStride>(convert(same_bits<Values>(items)));
    });
  };
  // Only f32 has sweeps long enough to repay the compiler's time.
  if constexpr (std::is_same_v<Bits, float>) {
    inlined(loop);
  } else {
    loop();
  }
}

template <int kStride, class Bits, class Convert>
void decode(const std::uint8_t* codes, Bits* values, std::size_t count, const Convert& convert) {
  constexpr std::size_t kLanes = kLanesOf<decltype(convert(0)), Bits>;
  in_groups<kLanes>(codes, values, count, [&](const std::array<std::uint8_t, kLanes>& items) {
    return same_bits<std::array<Bits, kLanes>>(convert(join<kStride>(items)));
  });
}

// Offers encode/FROM/REST. `convert` takes the library's Values and returns its word of codes.
template <class Values, int kStride = 8, class Bits, class Convert>
void add_encode(Library& lib, const ValueFormat<Bits>& from, const std::string& rest,
                Convert convert) {
  lib.add("encode/" + from.name + "/" + rest,
          [convert](const Bits* values, std::uint8_t* codes, std::size_t count) {
            encode<Values, kStride>(values, codes, count, convert);
          });
}

// Offers decode/ELEMENT/TO[OPTIONS]. `convert` takes a word of codes and returns the library's
// values.
template <int kStride = 8, class Bits, class Convert>
void add_decode(Library& lib, const std::string& element, const ValueFormat<Bits>& to,
                const std::string& options, Convert convert) {
  lib.add("decode/" + element + "/" + to.name + options,
          [convert](const std::uint8_t* codes, Bits* values, std::size_t count) {
            decode<kStride>(codes, values, count, convert);
          });
}

// A mode that the compiler can fold into the conversion, as in a user's own loop.
template <auto kMode>
inline constexpr std::integral_constant<decltype(kMode), kMode> kFixed;

// CUDA and HIP share three shapes of conversion. A function of values and then modes:
template <auto kConvert, int kStride = 8, class Bits, class... Modes>
void add_function(Library& lib, const ValueFormat<Bits>& from, const std::string& rest,
                  Modes... modes) {
  [&]<class Codes, class Values, class... Rest>(Codes (*)(Values, Rest...)) {
    add_encode<Values, kStride>(lib, from, rest,
                                [=](const Values& x) { return kConvert(x, modes...); });
  }(kConvert);
}

// A class that holds four codes in __x, made from a low and a high pair:
template <class Codes, class Pair, int kStride = 8, class Bits>
void add_from_pairs(Library& lib, const ValueFormat<Bits>& from, const std::string& rest) {
  add_encode<std::array<Pair, 2>, kStride>(
      lib, from, rest, [](const auto& pairs) { return Codes(pairs[0], pairs[1]).__x; });
}

// And the cast of such a class to values:
template <class Codes, class Values, int kStride = 8, class Bits>
void add_cast(Library& lib, const std::string& element, const ValueFormat<Bits>& to,
              const std::string& options = "") {
  add_decode<kStride>(lib, element, to, options, [](std::uint64_t word) {
    Codes codes;
    codes.__x = word;
    return codes.operator Values();
  });
}

}  // namespace mxconform::lanes
