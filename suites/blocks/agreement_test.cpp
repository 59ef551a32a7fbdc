// A call, a recorded row, `vectors` and `explain` give one verdict on a special block under each
// scale.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "oracle/notation.hpp"
#include "oracle/quantize.hpp"
#include "spec/catalogue.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/core/scales.hpp"
#include "suites/plan.hpp"

namespace mxconform {
namespace {

using Values = std::vector<std::uint32_t>;

// Gives one scale and one list of codes, whatever it is asked.
class Fixed : public Target {
 public:
  Fixed(Bits scale, std::vector<std::uint8_t> codes) : scale_(scale), codes_(std::move(codes)) {}

  void begin(std::uint64_t /*index*/) override {}
  void sweep(mxconform_sweep& /*sweep*/) override {}
  std::size_t scale_offset(ScaleTable /*table*/, std::size_t /*row*/,
                           std::size_t /*block*/) override {
    return 0;
  }
  void call(Batch& batch) override {
    const std::vector<Bits> scales(batch.outputs()[0].rows() * batch.outputs()[0].columns(),
                                   scale_);
    batch.outputs()[0].write<Bits>(scales);
    std::vector<std::uint8_t> codes = codes_;
    codes.resize(batch.outputs()[1].rows() * batch.outputs()[1].columns());
    batch.outputs()[1].write<std::uint8_t>(codes);
  }

 private:
  Bits scale_;
  std::vector<std::uint8_t> codes_;
};

std::vector<std::string> broken_in(const Tally& tally) {
  std::vector<std::string> ids;
  // Only a call knows what was in the output before it.
  for (const Finding& finding : tally.findings) {
    if (!finding.breaks(clause::kWritesOutput)) ids.push_back(finding.id);
  }
  return ids;
}

// Whether a cell of `vectors` such as "0x7d..0xfe any-nan" lists the scale.
bool lists(const std::string& cell, const Format& format, Bits scale) {
  return std::ranges::any_of(split(cell, ' '), [&](const std::string& word) {
    if (word == "any") return true;
    if (word == "any-nan") return format.is_nan(scale);
    if (word == "not-nan" || word == "finite") return format.is_finite(scale);
    return parse_bits(format, word.substr(0, word.find('.'))) <= scale &&
           scale <= parse_bits(format, word.substr(word.rfind('.') + 1));
  });
}

std::string draw_operation(int draw) {
  Random random(1, "formats", draw);
  const auto define = [&](const std::string& name, Sign sign, int exponent_bits, int bias) {
    FormatDefinition format{fmt::format("{}{}", name, draw), sign, exponent_bits,
                            random.between(1, 7 - exponent_bits), bias};
    std::int64_t top = (1 << (exponent_bits + format.mantissa_bits)) - 1;
    if (random.below(2) == 0) format.nan = {top--};
    if (random.below(2) == 0) format.infinity = {top};
    return std::string(define_format(format).name);
  };
  const int exponent_bits = random.between(2, 4);
  const std::vector<std::string> elements{
      define("element", Sign::kMagnitude, exponent_bits, exponent_bits - 1), "e4m3", "int4"};
  const std::vector<std::string> scales{"e8m0", "ue4m3", "ue5m3",
                                        "f32",  "bf16",  define("scale", Sign::kNone, 4, 7)};
  const std::vector<std::string> blocks{"8", "24", "32", "2x8", "row", "tensor"};
  const std::string& scale = scales[draw % scales.size()];
  const char* rule = random.below(3) == 0 ? "any" : scale == "e8m0" ? "floor" : "nearest";
  const std::string element = elements[random.below(4) % 3];
  return fmt::format("quantize/f32/{}/{}:block={}:scale-type={}", element, rule,
                     random.pick(blocks), scale);
}

void expect_agreement(const Operation& operation, Values values) {
  const Suite& suite = suite_of(operation);
  const Format& format = *operation.a.block->scale;
  const BlockPlan plan({operation}, 0);
  std::vector<std::string> typed;
  for (const Bits value : values) typed.push_back(hex(kF32, value));
  SCOPED_TRACE(fmt::format("{} {}", operation.name, fmt::join(typed, ",")));
  values.resize(plan.size);

  Rows rows = suite.rows(operation);
  if (rows.usual_length != 0) rows.set_length(plan.size);
  rows.resize(1);
  rows.put("input", values);
  Sheet sheet(rows, true);
  sheet.rows.resize(1);
  sheet.clear_texts();
  suite.answerer(operation)(sheet);

  QuantizeSteps steps(operation, kFloatOne);
  const BlockRules rules(steps, values);
  EXPECT_THAT(suite.explain(operation, typed),
              testing::HasSubstr("permitted  " + rules.scales().text + "\n"));
  Tally recorded;
  const RowJudge row_judge = suite.row_judge(operation, recorded);
  for (const Bits scale : scales_to_try(format)) {
    // The best elements show Inf and NaN, where they can.
    std::vector<std::uint8_t> codes;
    for (const Bits value : values) {
      const Permitted permitted = rules.elements(scale, value);
      const Format& element = permitted.format();
      codes.push_back(permitted.any_nan()         ? element.nan_code()
                      : permitted.codes().empty() ? element.largest_code()
                      : kF32.is_finite(value)     ? permitted.codes().front()
                                                  : permitted.codes().back());
    }
    rows.columns[1].items[0] = scale;
    std::ranges::copy(codes, rows.columns[2].items.begin());
    recorded = {};
    row_judge.judge(rows);

    Fixed target(scale, codes);
    Batch batch;
    Tally called;
    Trial trial({0, 1}, target, batch, called);
    BlockTensor list;
    reshape(operation, {1, plan.size}, list);
    list.values = values;
    Random unused(0, "");
    BlockCaller(plan, trial).call_and_judge(list, unused);

    ASSERT_EQ(broken_in(called), broken_in(recorded)) << "under " << scale;
    ASSERT_EQ(recorded.findings.empty(), lists(*sheet.texts[0], format, scale))
        << "under " << scale << ": " << *sheet.texts[0]
        << testing::PrintToString(broken_in(recorded));
  }
}

TEST(Agreement, HoldsForSpecialBlocksOfRandomFormatsUnderEveryScale) {
  constexpr std::uint32_t kOne = 0x3f800000;
  constexpr std::uint32_t kInfinity = 0x7f800000;
  constexpr std::uint32_t kNan = 0x7fc00000;
  for (int draw = 0; draw < 24; ++draw) {
    const Operation operation = parse_operation(draw_operation(draw));
    for (const Values& block :
         {Values{0}, {1, 0x80000003}, {kInfinity, kOne}, {kNan, kOne}, {kNan, kInfinity}})
      expect_agreement(operation, block);
  }
}

}  // namespace
}  // namespace mxconform
