// The cases of affine.

#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "suites/core/float_state.hpp"
#include "suites/elements/affine.hpp"

namespace mxconform {
namespace {

// Float32 bits.
struct RowParameters {
  Bits scale;
  Bits offset;
};

// 1 and 0; 0.25 and 128; 3 and 7; 0.37 and 100.5; 127 / 3.1 and 31.3.
constexpr RowParameters kParameters[] = {{0x3f800000, 0},
                                         {0x3e800000, 0x43000000},
                                         {0x40400000, 0x40e00000},
                                         {0x3ebd70a4, 0x42c90000},
                                         {0x4223def8, 0x41fa6666}};
constexpr std::size_t kRowLength = 64;
constexpr std::size_t kLargestShape = 1100;

struct TensorRecipe {
  Shape shape;
  std::function<RowParameters(std::size_t row)> parameters;
  std::function<Bits(RowParameters, std::size_t i)> value;
  bool is_awkward = false;
};

Case make_case(const Declaration& declaration, std::uint64_t seed, const std::string& name,
               const std::vector<TensorRecipe>& recipes) {
  Case traits{.name = name, .indices = recipes.size()};
  for (const TensorRecipe& recipe : recipes) traits.planned += recipe.shape.size();
  return driven<AffineCaller>(
      traits, Plan{declaration, seed}, [recipes](std::uint64_t index, Random&) {
        const TensorRecipe& recipe = recipes[index];
        AffineTensor tensor{.shape = recipe.shape, .is_awkward = recipe.is_awkward};
        for (std::size_t row = 0; row < recipe.shape.rows; ++row) {
          const auto [scale, offset] = recipe.parameters(row);
          tensor.scales.push_back(scale);
          tensor.offsets.push_back(offset);
          for (std::size_t column = 0; column < recipe.shape.length; ++column)
            tensor.values.push_back(recipe.value({scale, offset}, tensor.values.size()));
        }
        return tensor;
      });
}

// The values 0 to count - 1 under each of kParameters.
std::vector<TensorRecipe> under_each(const Declaration& declaration, std::size_t count,
                                     const std::function<Bits(RowParameters, std::size_t)>& value) {
  const std::size_t length = fit(kRowLength, declaration.shapes.length);
  const Shape shape{fit(divide_up(count, length), declaration.shapes.rows), length};
  std::vector<TensorRecipe> tensors;
  for (const RowParameters parameters : kParameters) {
    for (std::size_t first = 0; first < count; first += shape.size()) {
      tensors.push_back(
          {shape, [=](std::size_t) { return parameters; },
           [=](RowParameters own, std::size_t i) { return value(own, (first + i) % count); }});
    }
  }
  return tensors;
}

// The input nearest to where the result steps from `whole` to the next.
Bits tie_input(const Operation& operation, RowParameters parameters, long whole) {
  const Exact tie{whole < 0, std::labs(2 * whole + 1), -1};
  const Exact product = operation.has_offset ? tie - value_of(kF32, parameters.offset) : tie;
  return nearest_code(product / value_of(kF32, parameters.scale), *operation.value);
}

// What a lost bit or a misread exponent needs: the ties on both sides of each power of two, moved
// by each single bit, and a value in every binade of both signs.
Case bits_case(const Declaration& declaration, std::uint64_t seed) {
  const Operation& operation = declaration.operation;
  const Format& source = *operation.value;
  std::vector<long> wholes{0};
  for (long power = 2; power <= 128; power *= 2) wholes.insert(wholes.end(), {power - 1, power});
  if (!operation.has_offset) {
    for (const long whole : std::vector(wholes)) wholes.push_back(-1 - whole);
  }
  const std::size_t moves = 2 * (source.mantissa_bits - 1);
  const std::size_t moved_ties = wholes.size() * moves;
  const auto value = [=, &source](RowParameters parameters, std::size_t i) -> Bits {
    if (i >= moved_ties) return (2 * (i - moved_ties) + 1) << (source.mantissa_bits - 1);
    const Bits tie = tie_input(operation, parameters, wholes[i / moves]);
    const Bits distance = Bits{2} << (i % moves / 2);
    return (i % 2 == 0 ? tie + distance : tie - distance) & source.last_code();
  };
  const std::size_t binades = std::size_t{2} << source.exponent_bits;
  return make_case(declaration, seed, "single-bits",
                   under_each(declaration, moved_ties + binades, value));
}

}  // namespace

std::vector<Case> affine_cases(const Declaration& declaration, std::uint64_t seed) {
  const Operation& operation = declaration.operation;
  const Format& source = *operation.value;
  // Two steps beyond each end of the range.
  constexpr std::size_t kTies = 260;
  const long lowest = operation.has_offset ? -2 : -130;
  const std::vector<Bits> specials{0,
                                   source.sign_bit(),
                                   1,
                                   source.largest_code(),
                                   source.sign_bit() | source.largest_code(),
                                   source.infinity_code(),
                                   source.sign_bit() | source.infinity_code(),
                                   source.nan_code()};
  const auto boundary = [=, &source](RowParameters parameters, std::size_t i) {
    if (i >= 3 * kTies) return specials[i - 3 * kTies];
    return (tie_input(operation, parameters, lowest + static_cast<long>(i % kTies)) + i / kTies -
            1) &
           source.last_code();
  };
  const Case boundaries = make_case(declaration, seed, "boundaries",
                                    under_each(declaration, 3 * kTies + specials.size(), boundary));

  std::vector<TensorRecipe> shaped;
  for (const Shape shape : test_shapes(declaration.shapes, kLargestShape)) {
    shaped.push_back({shape,
                      [](std::size_t row) { return kParameters[row % std::size(kParameters)]; },
                      [=](RowParameters parameters, std::size_t i) {
                        return boundary(parameters, (37 * i + seed % kTies) % (3 * kTies));
                      },
                      true});
  }
  std::vector<Case> cases{boundaries, bits_case(declaration, seed),
                          make_case(declaration, seed, "shapes", shaped)};
  cases.back().not_run = excluded_shapes(declaration.shapes);
  if (!declaration.on_device) cases.push_back(float_state_case(boundaries));

  const int low_bits = source.bits - 16;
  cases.push_back(
      make_case(declaration, seed, low_bits == 0 ? "every-input" : "every-binade",
                under_each(declaration, 1 << 16,
                           [low_bits](RowParameters, std::size_t i) { return i << low_bits; })));
  cases.back().tier = Tier::kFull;
  cases.back().indices_per_slice = divide_up(cases.back().indices, std::size(kParameters));
  return cases;
}

Case affine_input_case(const Declaration& declaration, std::uint64_t seed, std::string_view input) {
  const Operation& operation = declaration.operation;
  const std::vector<std::string> fields = split(input, ',');
  if (fields.size() != (operation.has_offset ? 3 : 2))
    throw InputError(operation.has_offset ? "it takes VALUE,SCALE,OFFSET" : "it takes VALUE,SCALE");
  const Bits value = parse_bits(*operation.value, fields[0]);
  const RowParameters parameters{parse_bits(kF32, fields[1]),
                                 operation.has_offset ? parse_bits(kF32, fields[2]) : 0};
  return make_case(declaration, seed, "input",
                   {{fit({1, 1}, declaration.shapes), [=](std::size_t) { return parameters; },
                     [=](RowParameters, std::size_t) { return value; }}});
}

}  // namespace mxconform
