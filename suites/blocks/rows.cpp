// Blocks as the rows of a table.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "suites/blocks/loop.hpp"
#include "suites/blocks/suite.hpp"
#include "suites/diagnosis/diagnosis.hpp"

namespace mxconform {
namespace {

// A judge keeps the oracle's answers under each.
constexpr std::size_t kMostTensorScales = 4096;
constexpr std::size_t kMostAmaxes = std::size_t{1} << 17;

class BlockRowJudge {
 public:
  BlockRowJudge(const Operation& operation, Tally& tally)
      : operation_(operation), tally_(tally), judge_(block_judge(operation)) {
    if (is_packing()) fitting_ = other_layouts(operation.a, block_shape(operation));
  }

  void judge(const Rows& rows) {
    for (std::size_t first = 0; first < rows.count; first += tensor_.blocks) {
      load(rows, first, end_of_tensor(rows, first) - first);
      if (tensor_scales_.insert(tensor_.tensor_scale).second &&
          tensor_scales_.size() > kMostTensorScales) {
        tensor_scales_.clear();
        judge_ = block_judge(operation_);
      }
      Judging judging{tensor_, [&](std::size_t row) { return Site{rows.line(first + row)}; }};
      judge_(judging);
      tally_.merge(tally_of(judging));
      if (operation_.kind == Kind::kQuantize && !operation_.a.has_fine_scale()) note_scales();
      std::erase_if(fitting_, [&](const OtherLayout& other) {
        unpack(rows, first, other.operand);
        return !std::ranges::equal(tensor_.codes, tensor_.values);
      });
    }
  }

  void finish(bool /*holds_tier_full*/) {
    if (!fitting_.empty() && !tally_.findings.empty()) {
      tally_.findings[0].diagnosis = fmt::format("Every row is right under :pack={}.",
                                                 name_of(fitting_[0].operand.layout.packing));
    }
    if (scale_by_amax_.empty() || !amax_fixes_scale_) return;
    std::vector<Bits> tried;
    for (const auto& [amax, scale] : scale_by_amax_) {
      tried.push_back(amax);
      if (tally_.map.empty() || tally_.map.back().outputs[0] != scale)
        tally_.map.push_back({amax, {scale}});
    }
    identify_scale_rule(operation_, tried, tally_);
    tally_.map.clear();
  }

 private:
  bool is_packing() const { return operation_.value == nullptr; }

  std::string_view narrow_side() const { return narrows(operation_) ? "output" : "input"; }

  void load(const Rows& rows, std::size_t first, std::size_t count) {
    reshape(operation_, {count, rows.length}, tensor_);
    tensor_.tensor_scale = rows.item("tensor_scale", first, kFloatOne);
    rows.get(narrows(operation_) ? "input" : "output", first, tensor_.values);
    rows.get("scale", first, tensor_.scales);
    rows.get("amax", first, tensor_.amax);
    rows.get("reciprocal", first, tensor_.reciprocals);
    is_packing() ? unpack(rows, first, operation_.a)
                 : rows.get(narrow_side(), first, tensor_.codes);
  }

  void unpack(const Rows& rows, std::size_t first, const Operand& read_as) {
    std::vector<std::uint8_t> bytes(tensor_.blocks * rows[narrow_side()].width);
    rows.get(narrow_side(), first, bytes);
    unpack_rows(read_as.layout.packing, tensor_.shape, bytes, tensor_.codes);
  }

  void note_scales() {
    const Format& source = *operation_.value;
    for_each_block(tensor_, [&](const BlockPlace& block) {
      if (scale_by_amax_.size() == kMostAmaxes) return;
      const Bits amax =
          scan_block({&tensor_.values[block.first], block.size},
                     {&tensor_.codes[block.first], block.size}, source.magnitude_mask(), {})
              .amax;
      if (amax == 0 || amax > source.largest_code()) return;
      const Bits scale = tensor_.scales[block.number];
      amax_fixes_scale_ &= scale_by_amax_.try_emplace(amax, scale).first->second == scale;
    });
  }

  const Operation& operation_;
  Tally& tally_;
  BlockJudge judge_;
  BlockTensor tensor_;
  std::set<Bits> tensor_scales_;
  std::vector<OtherLayout> fitting_;  // every row so far
  std::map<Bits, Bits> scale_by_amax_;
  bool amax_fixes_scale_ = true;
};

}  // namespace

RowJudge block_row_judge(const Operation& operation, Tally& tally) {
  return row_judge_of<BlockRowJudge>(operation, tally);
}

// A row is one block, a tile row by row.
Rows block_rows(const Operation& operation) {
  constexpr std::size_t kUsualLength = 64;
  require_plain_layout(operation);
  const BlockFormat& block = *operation.a.block;
  const bool has_any_length = block.length == kWhole;
  const auto elements = [&](std::string_view name, const Format* format, bool is_output) {
    return Column{name, format, has_any_length ? 1 : block.rows * block.length, is_output,
                  has_any_length ? 1U : 0U};
  };
  std::vector<Column> columns;
  if (!narrows(operation)) columns.push_back({"scale", block.scale});
  columns.push_back(elements("input", narrows(operation) ? operation.value : block.element, false));
  if (operation.has_tensor_scale) columns.push_back({"tensor_scale", &kF32});
  if (narrows(operation)) columns.push_back({"scale", block.scale, 1, true});
  columns.push_back(elements("output", narrows(operation) ? block.element : operation.value, true));
  if (operation.returns_amax) columns.push_back({"amax", &kF32, 1, true});
  if (operation.returns_reciprocal) columns.push_back({"reciprocal", &kF32, 1, true});
  Rows rows(columns);
  if (has_any_length) rows.usual_length = kUsualLength;
  return rows;
}

}  // namespace mxconform
