// One call of quantize, dequantize, pack or unpack, in whatever layout the operation declares.
#pragma once

#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "oracle/block.hpp"
#include "suites/core/case.hpp"
#include "suites/core/tensor.hpp"
#include "suites/diagnosis/other_layout.hpp"

namespace mxconform {

// Both sides of a call in logical form: block after block, each row by row. A case fills one side,
// and the target's outputs the other.
struct BlockTensor {
  Shape shape{};
  Shape block{};                      // of a whole one, as far as the tensor reaches
  std::vector<std::uint32_t> values;  // for pack and unpack, the unpacked codes
  std::vector<std::uint32_t> scales;
  std::vector<std::uint8_t> codes;
  std::vector<std::uint32_t> amax;
  std::vector<std::uint32_t> reciprocals;
  std::vector<std::uint32_t> scale_padding;  // as a quantize left it in a tiled table
  Bits tensor_scale = kFloatOne;
  // Any after these only fill the tensor up to an accepted shape.
  std::size_t blocks = 0;
  // A list has one block in each row, and is cut into as many accepted tensors as that takes. The
  // others have an accepted shape.
  enum class Form { kList, kDense, kAwkward } form = Form::kList;
};

// One block of a BlockTensor.
struct BlockPlace {
  std::size_t number;
  std::size_t row;    // its first
  std::size_t first;  // element
  std::size_t size;   // less at a ragged edge
};

// It may have an extent of kWhole.
Shape block_shape(const Operation& operation);
// That of the blocks in a list, with an accepted extent in place of a whole one.
Shape listed_block(const Declaration& declaration);
// The least shape of whole blocks that has the declared multiples.
inline Shape whole_multiples(Shape block, const mxconform_shapes& accepted) {
  return {std::lcm(block.rows, std::max<std::size_t>(accepted.rows.multiple, 1)),
          std::lcm(block.length, std::max<std::size_t>(accepted.length.multiple, 1))};
}
inline std::size_t block_count(const Operation& operation, Shape shape) {
  const Shape block = block_shape(operation);
  return divide_up(shape.rows, block.rows) * divide_up(shape.length, block.length);
}
// Whether the values are the input.
bool narrows(const Operation& operation);

// Sizes the vectors for its form, and counts every block as one to judge.
void reshape(const Operation& operation, Shape shape, BlockTensor& tensor);

template <class Visit>
void for_each_block(const BlockTensor& tensor, Visit visit) {
  const auto [rows, length] = tensor.shape;
  const Shape whole = tensor.block;
  for (std::size_t number = 0, first = 0, row = 0, column = 0; number < tensor.blocks; ++number) {
    const std::size_t size =
        std::min(whole.rows, rows - row) * std::min(whole.length, length - column);
    visit(BlockPlace{number, row, first, size});
    first += size;
    column += whole.length;
    if (column >= length) {
      column = 0;
      row += whole.rows;
    }
  }
}

// What a judge works with. It adds to `wrong_blocks` for every block with a finding, and to
// `failed_blocks` if that is more than a warning.
struct Judging {
  const BlockTensor& tensor;
  std::function<Site(std::size_t row)> site;
  bool outputs_were_poisoned = false;  // in a call, but not in a recording
  Tally tally;
  std::vector<BlockPlace> wrong_blocks;
  std::vector<BlockPlace> failed_blocks;
};

using BlockJudge = std::function<void(Judging&)>;

// Counts the blocks, and digests the wrong ones.
Tally tally_of(Judging& judging);

// Calls the target and judges what it gives, for the batches of one slice.
class BlockCaller {
 public:
  template <class AnyPlan>
  BlockCaller(const AnyPlan& plan, Trial& trial)
      : declaration_(plan.declaration),
        operation_(plan.operation()),
        trial_(trial),
        judge_(plan.judge) {}
  virtual ~BlockCaller() = default;

  static void list(const Plan& plan, const BlockTensor& tensor, Random& random, Rows& rows,
                   const RowSink& sink);
  // Fills in the tensor's other side. `random` draws an awkward placement.
  virtual void call_and_judge(BlockTensor& tensor, Random& random);

 protected:
  const Declaration& declaration_;
  const Operation& operation_;
  Trial& trial_;

 private:
  struct LayoutFault {
    std::string diagnosis;
    bool names_layout;
  };

  void call_accepted(BlockTensor& tensor, Random* awkward, bool is_structured);
  void exchange(BlockTensor& tensor, Random* awkward);
  Judging judged(const BlockTensor& tensor) const;
  void read_narrow_side(const OperandLayout& layout, BlockTensor& tensor);
  std::optional<LayoutFault> blame_layout(const Judging& judging, bool is_structured);
  Reading reading_of(const BlockTensor& tensor, const Tally& than);
  // Whether `tensor` is right or, where `than` has a failure, has only warnings.
  bool fares_better(const BlockTensor& tensor, const Tally& than) const;
  Shape shape_for(std::size_t blocks) const;

  BlockJudge judge_;
  LayoutFinder layouts_;
};

}  // namespace mxconform
