// The judge of recorded quantizes, dequantizes, packs and unpacks.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "suites/blocks/dequantize.hpp"
#include "suites/blocks/loop.hpp"
#include "suites/blocks/packing.hpp"
#include "suites/blocks/quantize_judge.hpp"
#include "suites/diagnosis/scale_rule.hpp"
#include "tables/packing.hpp"
#include "tables/row_judge.hpp"

namespace mxconform {
namespace {

// A judge keeps the oracle's answers under each.
constexpr std::size_t kMostTensorScales = 4096;
constexpr std::size_t kMostAmaxes = std::size_t{1} << 17;

class BlockRowJudge : public RowJudge {
 public:
  BlockRowJudge(const Operation& operation, Tally& tally)
      : operation_(operation), tally_(tally), judge_(new_judge()) {
    for (const Packing packing : {Packing::kLowFirst, Packing::kHighFirst, Packing::kSplit}) {
      if (is_packing() && can_pack(packing, *operation.a.element)) fitting_.push_back(packing);
    }
  }

  void judge(const Rows& rows, const Coverage& /*coverage*/) override {
    for (std::size_t first = 0; first < rows.count; first += tensor_.blocks) {
      load(rows, first, end_of_tensor(rows, first) - first);
      if (tensor_scales_.insert(tensor_.tensor_scale).second &&
          tensor_scales_.size() > kMostTensorScales) {
        tensor_scales_.clear();
        judge_ = new_judge();
      }
      Judging judging{tensor_, [&](std::size_t row) { return Site{rows.line(first + row)}; }};
      judge_(judging);
      judging.tally.checked = tensor_.blocks;
      judging.tally.wrong = judging.wrong_blocks.size();
      digest_findings(judging);
      tally_.merge(std::move(judging.tally));
      if (operation_.kind == Kind::kQuantize) note_scales();
    }
    std::erase_if(fitting_, [&](Packing packing) { return !fits(packing, rows); });
  }

  void finish(const Coverage& /*coverage*/) override {
    if (!fitting_.empty() && !tally_.findings.empty()) {
      tally_.findings[0].diagnosis =
          fmt::format("Every row is right under :pack={}.", name_of(fitting_[0]));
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

  BlockJudge new_judge() const {
    if (is_packing()) return [this](Judging& judging) { judge_packing(operation_, judging); };
    return narrows(operation_) ? quantize_judge_maker(operation_)() : dequantize_judge(operation_);
  }

  const Column& wide_side(const Rows& rows) const {
    return rows[narrows(operation_) ? "input" : "output"];
  }
  const Column& narrow_side(const Rows& rows) const {
    return rows[narrows(operation_) ? "output" : "input"];
  }

  void load(const Rows& rows, std::size_t first, std::size_t count) {
    reshape(operation_, {count, rows.length}, tensor_);
    tensor_.tensor_scale = rows.item("tensor_scale", first, kFloatOne);
    const auto copy = [&](const Column* column, auto& to) {
      if (!to.empty()) std::copy_n(column->cell(first).data(), to.size(), to.begin());
    };
    copy(&wide_side(rows), tensor_.values);
    copy(rows.find("scale"), tensor_.scales);
    copy(rows.find("amax"), tensor_.amax);
    copy(rows.find("reciprocal"), tensor_.reciprocals);
    if (!is_packing()) return copy(&narrow_side(rows), tensor_.codes);
    const Column& bytes = narrow_side(rows);
    for (std::size_t i = 0; i < tensor_.codes.size(); ++i) {
      tensor_.codes[i] = unpacked_code(operation_.a.layout.packing,
                                       bytes.cell(first + i / rows.length), i % rows.length);
    }
  }

  bool fits(Packing packing, const Rows& rows) const {
    const Column& codes = wide_side(rows);
    const Column& bytes = narrow_side(rows);
    for (std::size_t i = 0; i < codes.items.size(); ++i) {
      if (unpacked_code(packing, bytes.cell(i / rows.length), i % rows.length) != codes.items[i])
        return false;
    }
    return true;
  }

  void note_scales() {
    const Format& source = *operation_.value;
    for_each_block(tensor_, tensor_.shape.length, [&](const BlockPlace& block) {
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
  std::vector<Packing> fitting_;  // every row so far
  std::map<Bits, Bits> scale_by_amax_;
  bool amax_fixes_scale_ = true;
};

}  // namespace

std::unique_ptr<RowJudge> block_row_judge(const Operation& operation, Tally& tally) {
  return std::make_unique<BlockRowJudge>(operation, tally);
}

}  // namespace mxconform
