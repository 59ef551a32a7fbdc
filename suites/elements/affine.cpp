#include "suites/elements/affine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "oracle/block.hpp"
#include "oracle/exact.hpp"
#include "oracle/notation.hpp"
#include "suites/blocks/plan.hpp"
#include "suites/core/float_state.hpp"
#include "suites/diagnosis/pattern.hpp"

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

struct AffineTensor {
  Shape shape;
  std::function<RowParameters(std::size_t row)> parameters;
  std::function<Bits(RowParameters, std::size_t i)> value;
  bool is_awkward = false;
};

// The one right code for all of `values`, if the oracle shows at both ends that there is one: the
// result is monotonic in the value. Most rows of an ordered case are tiny, or clamped.
std::optional<Bits> shared_code(const Operation& operation, std::span<const Bits> values,
                                RowParameters parameters) {
  const Format& source = *operation.value;
  const auto [least, most] = std::ranges::minmax(values);
  if (values.size() <= 2 || source.is_negative(least) != source.is_negative(most) ||
      !source.is_finite(most))
    return std::nullopt;
  const Permitted first = permitted_affine(operation, {least, parameters.scale, parameters.offset});
  const Permitted last = permitted_affine(operation, {most, parameters.scale, parameters.offset});
  if (first != last || first.codes().size() != 1 || first.choice() != nullptr) return std::nullopt;
  return first.codes().front();
}

void call_and_judge(const Declaration& declaration, const AffineTensor& tensor, Random& random,
                    Trial& trial) {
  const Operation& operation = declaration.operation;
  const Format& source = *operation.value;
  const auto [rows, length] = tensor.shape;
  const Placement dense = plain_placement(declaration.shapes);
  const auto place = [&] {
    return tensor.is_awkward ? awkward_placement(declaration.shapes, random) : dense;
  };
  Batch& batch = trial.batch;
  batch.clear(length);
  batch.independent_rows = rows;
  Buffer& values = batch.add_input(type_of(source), rows, length, place());
  Buffer& scales = batch.add_input(MXCONFORM_F32, rows, 1, dense);
  Buffer* offsets =
      operation.has_offset ? &batch.add_input(MXCONFORM_F32, rows, 1, dense) : nullptr;
  const Buffer& codes = batch.add_output(MXCONFORM_U8, rows, length, place());
  std::vector<Bits> inputs;
  for (std::size_t row = 0; row < rows; ++row) {
    const RowParameters parameters = tensor.parameters(row);
    scales.set(row, 0, parameters.scale);
    if (offsets != nullptr) offsets->set(row, 0, parameters.offset);
    for (std::size_t column = 0; column < length; ++column)
      inputs.push_back(tensor.value(parameters, inputs.size()));
  }
  values.write<Bits>(inputs);
  trial.call();
  if (!trial.target.answers()) return;

  ChoiceLog choices(trial.tally);
  for (std::size_t row = 0; row < rows; ++row) {
    const RowParameters parameters = tensor.parameters(row);
    const std::span own = std::span(inputs).subspan(row * length, length);
    const std::optional<Bits> shared = shared_code(operation, own, parameters);
    for (std::size_t column = 0; column < length; ++column) {
      if (codes.get(row, column) == shared) {
        ++trial.tally.checked;
        continue;
      }
      judge_affine(operation, {own[column], parameters.scale, parameters.offset},
                   codes.get(row, column), trial.site(row), choices, trial.tally);
    }
  }
}

Case make_case(const Declaration& declaration, std::uint64_t seed, const std::string& name,
               const std::vector<AffineTensor>& tensors) {
  Case result{.name = name, .indices = tensors.size(), .run = [=](Trial& trial) {
                while (trial.next()) {
                  Random random(seed, name, trial.index());
                  call_and_judge(declaration, tensors[trial.index()], random, trial);
                }
              }};
  for (const AffineTensor& tensor : tensors) result.planned += tensor.shape.size();
  return result;
}

// The values 0 to count - 1 under each of kParameters.
std::vector<AffineTensor> under_each(const Declaration& declaration, std::size_t count,
                                     const std::function<Bits(RowParameters, std::size_t)>& value) {
  const std::size_t length = fit(kRowLength, declaration.shapes.length);
  const Shape shape{fit(divide_up(count, length), declaration.shapes.rows), length};
  std::vector<AffineTensor> tensors;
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

Permitted permitted_affine(const Operation& operation, const AffineInput& input) {
  return affine(*operation.value, input.value, input.scale,
                operation.has_offset ? std::optional(input.offset) : std::nullopt);
}

void judge_affine(const Operation& operation, const AffineInput& input, Bits code, const Site& site,
                  ChoiceLog& choices, Tally& tally) {
  const Format& source = *operation.value;
  const Permitted permitted = permitted_affine(operation, input);
  const auto input_text = [&] {
    return fmt::format("{},{}{}", hex(source, input.value), hex(kF32, input.scale),
                       operation.has_offset ? "," + hex(kF32, input.offset) : "");
  };
  tally.checked += permitted.everything() ? 0 : 1;
  tally.leave_unjudged(permitted.everything() ? 1 : 0);
  if (permitted.contains(code)) {
    if (permitted.choice() != nullptr) choices.note(permitted, code, 1, input_text);
    return;
  }
  ++tally.wrong;
  Finding& finding = tally.blame(permitted.clause());
  finding.pattern.narrow(pattern_of(source, {input.value, input.value}, permitted, code));
  if (!finding.takes_example(input.value & source.magnitude_mask())) return;
  finding.example = {input_text(), hex(permitted.format(), code), permitted_list(permitted),
                     fmt::format("{} x {}{} gave {}, permitted {}", value_text(source, input.value),
                                 decimal(kF32, input.scale),
                                 operation.has_offset ? " + " + decimal(kF32, input.offset) : "",
                                 code_text(permitted.format(), code), permitted_text(permitted)),
                     site};
}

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

  std::vector<AffineTensor> shaped;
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
