#include "tables/vectors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "suites/core/row_order.hpp"
#include "suites/plan.hpp"
#include "tables/stimuli.hpp"

namespace mxconform {
namespace {

std::size_t length_of(const Operation& operation, std::size_t asked) {
  const Rows blank = suite_of(operation).rows(operation);
  if (asked == 0) return blank.usual_length;
  if (blank.usual_length == 0)
    throw InputError("--length is for dot and gemm, and for block=row and block=tensor");
  if (asked > kLongestPlannedRow) throw InputError("--length is at most {}", kLongestPlannedRow);
  if (!blank.admits(asked)) {
    throw InputError("--length takes a multiple of {}, or less than that", blank.block);
  }
  return asked;
}

class VectorStream {
 public:
  VectorStream(const Operation& operation, const VectorOptions& options)
      : operation_(operation),
        tier_(options.tier),
        stimuli_(operation, options.seed, length_of(operation, options.length), options.tier),
        answer_(suite_of(operation).answerer(operation)),
        sheet_(stimuli_.blank(), options.format == SheetFormat::kCsv),
        quick_(stimuli_.blank(), false) {
    gather_quick_rows();
    left_ = std::min(options.count, rows_in_all());
  }

  const Sheet& blank() const { return sheet_; }
  std::uint64_t rows() const { return left_; }

  void write(SheetWriter& writer) {
    writer_ = &writer;
    answer_(quick_);
    for (const std::size_t row : revealing_order(suite_of(operation_), quick_.rows, case_of_row_))
      add(quick_.rows, row);
    if (tier_ == Tier::kFull && left_ > sheet_.rows.count) {
      stimuli_.list(Tier::kFull, [&](const Rows& rows, std::size_t) {
        for (std::size_t row = 0; row < rows.count; ++row) add(rows, row);
      });
    }
    flush();
    for (const Bits scale : swept_scales()) write_sweep(scale);
    if (left_ > 0) throw std::logic_error("the cases gave fewer rows than they planned");
  }

 private:
  std::span<const Bits> swept_scales() const {
    return tier_ == Tier::kFull ? std::span(stimuli_.swept_scales()) : std::span<const Bits>();
  }

  void gather_quick_rows() {
    std::unordered_set<std::uint64_t> seen;
    stimuli_.list(Tier::kQuick, [&](const Rows& rows, std::size_t case_number) {
      for (std::size_t row = 0; row < rows.count; ++row) {
        // Where the target draws its own random bits, each repeat is another trial.
        if (!seen.insert(rows.digest_of_inputs(row)).second && !operation_.seeds_itself) continue;
        quick_.rows.append_inputs(rows, row);
        case_of_row_.push_back(case_number);
      }
    });
    for (std::size_t row = 0; row < quick_.rows.count && !swept_scales().empty(); ++row)
      written_[quick_.rows.item("scale", row, 0)].push_back(quick_.rows.columns[0].items[row]);
    for (auto& [scale, inputs] : written_) std::ranges::sort(inputs);
  }

  std::uint64_t rows_in_all() {
    std::uint64_t rows = quick_.rows.count + (tier_ == Tier::kFull ? stimuli_.count(tier_) : 0);
    for (const Bits scale : swept_scales())
      rows += operation_.value->last_code() + 1 - written_[scale].size();
    return rows;
  }

  void add(const Rows& rows, std::size_t row) {
    if (sheet_.rows.count == left_) return;
    sheet_.rows.append_inputs(rows, row);
    if (sheet_.rows.count == sheet_.rows.batch()) flush();
  }

  void write_sheet() {
    sheet_.clear_texts();
    answer_(sheet_);
    writer_->write(sheet_);
    left_ -= sheet_.rows.count;
  }

  void flush() {
    write_sheet();
    sheet_.rows.resize(0);
  }

  // Every input that tier quick has not given.
  void write_sweep(Bits scale) {
    Rows& rows = sheet_.rows;
    std::vector<Bits>& stops = written_[scale];
    stops.push_back(operation_.value->last_code() + 1);
    Bits next = 0;
    for (const Bits stop : stops) {
      while (next < stop && left_ > 0) {
        rows.resize(std::min({stop - next, left_, Bits{rows.batch()}}));
        std::iota(rows.columns[0].items.begin(), rows.columns[0].items.end(), next);
        rows.put("scale", std::array{scale});
        write_sheet();
        next += rows.count;
      }
      next = stop + 1;
    }
  }

  const Operation& operation_;
  Tier tier_;
  Stimuli stimuli_;
  Answerer answer_;
  Sheet sheet_;
  Sheet quick_;
  std::vector<std::size_t> case_of_row_;
  std::map<Bits, std::vector<Bits>> written_;  // by scale: the inputs of tier quick
  std::uint64_t left_ = 0;
  SheetWriter* writer_ = nullptr;
};

}  // namespace

std::uint64_t write_vectors(const VectorOptions& options, const std::function<std::FILE*()>& open) {
  const Operation operation = parse_operation(options.operation);
  VectorStream stream(operation, options);
  const std::uint64_t rows = stream.rows();
  SheetWriter writer(options.format, open());
  writer.start(stream.blank(), rows,
               fmt::format("{} rows of {}, tier {}, seed {}", rows, operation.name,
                           name_of(options.tier), options.seed));
  stream.write(writer);
  writer.finish();
  return rows;
}

}  // namespace mxconform
