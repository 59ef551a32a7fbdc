#include "suites/blocks/call.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "suites/core/digest.hpp"
#include "suites/core/set_aside.hpp"

namespace mxconform {
namespace {

constexpr Shape kForWholeExtents{2, 64};

void fill_probe(const Operation& operation, BlockTensor& tensor, Random& random) {
  for (std::uint32_t& scale : tensor.scales) {
    const Format& format = *operation.a.block->scale;
    scale = (format.bias - random.below(4)) << format.mantissa_bits;
  }
  for_each_block(tensor, [&](const BlockPlace& block) {
    const Bits binades_up = random.below(4);
    for (std::size_t i = block.first; i < block.first + block.size; ++i) {
      tensor.values[i] = tensor.codes[i] = random.below(operation.a.element->last_code() + 1);
      if (operation.kind != Kind::kQuantize) continue;
      const Format& source = *operation.value;
      tensor.values[i] = ((source.bias + binades_up) << source.mantissa_bits) +
                         random.below(Bits{3} << source.mantissa_bits);
    }
  });
}

template <class T>
void copy_padded(const std::vector<T>& from, std::size_t first, std::size_t count,
                 std::vector<T>& to, std::size_t start, std::size_t size) {
  if (from.empty()) return;
  std::copy_n(&from[first], count, &to[start]);
  std::fill_n(to.begin() + start + count, size - count, 0);
}

// Both sides of one block, to block `number` of a tensor that has only whole ones.
void copy_block(const BlockTensor& from, BlockPlace place, BlockTensor& to, std::size_t number,
                std::size_t size) {
  copy_padded(from.values, place.first, place.size, to.values, number * size, size);
  copy_padded(from.codes, place.first, place.size, to.codes, number * size, size);
  copy_padded(from.scales, place.number, 1, to.scales, number, 1);
}

// Returns the number of blocks whose inputs it has replaced.
std::uint64_t replace_set_aside(const Declaration& declaration, BlockTensor& tensor) {
  const Operation& operation = declaration.operation;
  std::uint64_t count = 0;
  for_each_block(tensor, [&](const BlockPlace& block) {
    if (operation.kind == Kind::kDequantize) {
      count += replace_in_block(declaration, operation.a, {&tensor.scales[block.number], 1},
                                std::span(&tensor.codes[block.first], block.size));
      return;
    }
    const Format& source = *operation.value;
    const std::span values(&tensor.values[block.first], block.size);
    const bool is_zero = std::ranges::all_of(
        values, [&](Bits value) { return (value & source.magnitude_mask()) == 0; });
    if (is_zero && is_set_aside(declaration, kVanishing)) std::ranges::fill(values, 0);
    if (!replace_odd(declaration, source, values, is_zero)) return;
    // The rest of such a block may be far from 1.
    std::ranges::fill(values, power_of_two_code(source, 0));
    ++count;
  });
  return count;
}

// Calls `copy(in_blocks, in_rows, count)` for each row of each block.
template <class Copy>
void for_each_run(const BlockTensor& tensor, Copy copy) {
  const auto [rows, length] = tensor.shape;
  std::size_t next = 0;
  for (std::size_t top = 0; top < rows; top += tensor.block.rows) {
    for (std::size_t left = 0; left < length; left += tensor.block.length) {
      const std::size_t count = std::min(tensor.block.length, length - left);
      for (std::size_t row = top; row < std::min(top + tensor.block.rows, rows);
           ++row, next += count)
        copy(next, row * length + left, count);
    }
  }
}

// Runs are in the same order either way; tiles are not.
template <class T>
void reorder(const BlockTensor& tensor, std::vector<T>& items, bool to_rows) {
  if (tensor.block.rows == 1 || tensor.block.length == tensor.shape.length) return;
  const std::vector<T> before = items;
  for_each_run(tensor, [&](std::size_t in_blocks, std::size_t in_rows, std::size_t count) {
    std::copy_n(&before[to_rows ? in_blocks : in_rows], count,
                &items[to_rows ? in_rows : in_blocks]);
  });
}

}  // namespace

Shape block_shape(const Operation& operation) {
  const BlockFormat block = operation.a.block != nullptr ? *operation.a.block : BlockFormat();
  return {block.rows, block.length};
}

Shape listed_block(const Declaration& declaration) {
  const Shape block = block_shape(declaration.operation);
  const Shape accepted = fit(kForWholeExtents, declaration.shapes);
  return {block.rows == kWhole ? accepted.rows : block.rows,
          block.length == kWhole ? accepted.length : block.length};
}

bool narrows(const Operation& operation) {
  return operation.kind == Kind::kQuantize || operation.kind == Kind::kPack;
}

void reshape(const Operation& operation, Shape shape, BlockTensor& tensor) {
  tensor.shape = shape;
  const Shape block =
      tensor.form == BlockTensor::Form::kList ? Shape{1, shape.length} : block_shape(operation);
  tensor.block = {std::min(block.rows, shape.rows), std::min(block.length, shape.length)};
  tensor.blocks = divide_up(shape.rows, block.rows) * divide_up(shape.length, block.length);
  tensor.values.resize(shape.size());
  tensor.codes.resize(shape.size());
  tensor.scales.resize(operation.a.is_scaled() ? tensor.blocks : 0);
  tensor.amax.resize(operation.returns_amax ? tensor.blocks : 0);
  tensor.reciprocals.resize(operation.returns_reciprocal ? tensor.blocks : 0);
}

// The other blocks, and a layout's padding, may change while the fault stays.
Tally tally_of(Judging& judging) {
  const BlockTensor& tensor = judging.tensor;
  std::uint64_t sum = 0;
  for (const BlockPlace& block : judging.wrong_blocks) {
    std::uint64_t digest = digest_of(std::span(tensor.values).subspan(block.first, block.size));
    digest = digest_of(std::span(tensor.codes).subspan(block.first, block.size), digest);
    const auto of_block = [&](const auto& items) -> Bits {
      return block.number < items.size() ? items[block.number] : 0;
    };
    sum += digest_of(
        std::array{of_block(tensor.scales), of_block(tensor.amax), of_block(tensor.reciprocals)},
        digest);
  }
  for (Finding& finding : judging.tally.findings) finding.digest_new(sum);
  judging.tally.checked = tensor.blocks;
  judging.tally.wrong = judging.wrong_blocks.size();
  return std::move(judging.tally);
}

void BlockCaller::exchange(BlockTensor& tensor, Random* awkward) {
  const Operand& operand = operation_.a;
  const OperandLayout layout(operand, tensor.shape, trial_.target);
  const int axis = operand.layout.axis;
  const bool to_codes = narrows(operation_);
  const Direction narrow_side = to_codes ? Direction::kOutput : Direction::kInput;
  const auto place = [&] {
    return awkward != nullptr ? awkward_placement(declaration_.shapes, *awkward)
                              : plain_placement(declaration_.shapes);
  };

  Batch& batch = trial_.batch;
  batch.clear(tensor.shape.length);
  const std::uint32_t value_type =
      type_of(operation_.value != nullptr ? *operation_.value : *operand.element);
  Buffer& values = add_tensor(batch, to_codes ? Direction::kInput : Direction::kOutput, value_type,
                              tensor.shape, axis, place());
  to_codes ? reorder(tensor, tensor.values, true) : reorder(tensor, tensor.codes, true);
  if (to_codes) values.write<std::uint32_t>(tensor.values, axis == 0);
  const std::vector<std::size_t> padding =
      to_codes ? layout.padding_offsets() : std::vector<std::size_t>();
  if (operand.is_scaled()) {
    Placement placement = place();
    if (operation_.zero_padding) placement.padding = 0;
    Buffer& scales = layout.add_scales(batch, narrow_side, placement);
    if (!to_codes) layout.write_scales(scales, tensor.scales);
    if (operation_.zero_padding) {
      for (const std::size_t offset : padding) scales.set(offset, 0, 0);
    }
  }
  Buffer& codes = layout.add_codes(batch, narrow_side, place());
  if (!to_codes) layout.write_codes(codes, tensor.codes);
  if (operation_.has_tensor_scale) batch.add_input(MXCONFORM_F32, 1).set(0, 0, tensor.tensor_scale);
  const auto add_extra = [&](bool wanted) {
    return wanted ? &add_tensor(batch, Direction::kOutput, MXCONFORM_F32, layout.scale_shape(),
                                axis, place())
                  : nullptr;
  };
  const Buffer* amax = add_extra(operation_.returns_amax);
  const Buffer* reciprocals = add_extra(operation_.returns_reciprocal);
  const bool plain_inputs = to_codes || (operand.layout.scales == ScaleLayout::kLinear &&
                                         operand.layout.packing == Packing::kBytes);
  if (axis == 1 && plain_inputs && !operand.has_tiles() &&
      tensor.shape.length == block_shape(operation_).length)
    batch.independent_rows = tensor.shape.rows;

  trial_.call();
  if (to_codes) {
    read_narrow_side(layout, tensor);
    tensor.scale_padding.clear();
    for (const std::size_t offset : padding)
      tensor.scale_padding.push_back(batch.outputs()[0].get(offset));
  } else {
    values.read<std::uint32_t>(tensor.values, axis == 0);
    reorder(tensor, tensor.codes, false);
  }
  reorder(tensor, tensor.values, false);
  if (amax != nullptr) amax->read<std::uint32_t>(tensor.amax, axis == 0);
  if (reciprocals != nullptr) reciprocals->read<std::uint32_t>(tensor.reciprocals, axis == 0);
}

void BlockCaller::read_narrow_side(const OperandLayout& layout, BlockTensor& tensor) {
  const std::span<Buffer> buffers =
      narrows(operation_) ? trial_.batch.outputs() : trial_.batch.inputs();
  const bool is_scaled = operation_.a.is_scaled();
  if (is_scaled) layout.read_scales(buffers[0], tensor.scales);
  layout.read_codes(buffers[is_scaled ? 1 : 0], tensor.codes);
  reorder(tensor, tensor.codes, false);
}

Judging BlockCaller::judged(const BlockTensor& tensor) const {
  Judging judging{tensor, [this](std::size_t row) { return trial_.site(row); }, true};
  judge_(judging);
  return judging;
}

bool BlockCaller::fares_better(const BlockTensor& tensor, const Tally& than) const {
  const Judging judging = judged(tensor);
  return than.has_failure() ? !judging.tally.has_failure() : judging.tally.findings.empty();
}

// Of the last call.
Reading BlockCaller::reading_of(const BlockTensor& tensor, const Tally& than) {
  return [this, other = tensor, &than](const Operand& read_as) mutable {
    read_narrow_side(OperandLayout(read_as, other.shape, trial_.target), other);
    return fares_better(other, than);
  };
}

// Misplaced data looks like wrong arithmetic, but breaks no clause of the specification.
std::optional<BlockCaller::LayoutFault> BlockCaller::blame_layout(const Judging& judging,
                                                                  bool is_structured) {
  const Shape shape = judging.tensor.shape;
  const Reading observed = reading_of(judging.tensor, judging.tally);
  const Tally failure{.findings = {Finding()}};
  const auto probe = [&](Random& random) {
    BlockTensor plain{.tensor_scale = judging.tensor.tensor_scale,
                      .form = BlockTensor::Form::kDense};
    const Shape whole_blocks{shape.rows + 1, round_up(shape.length, shape_for(1).length)};
    reshape(operation_, fit(whole_blocks, declaration_.shapes), plain);
    fill_probe(operation_, plain, random);
    exchange(plain, nullptr);
    return reading_of(plain, failure);
  };
  const std::string layout = layouts_.find(operation_.a, shape, observed, 1, probe);
  if (!layout.empty()) return LayoutFault{fmt::format("Right values, but {}.", layout), true};
  if (!is_structured || judging.failed_blocks.empty()) return std::nullopt;
  BlockTensor other{.tensor_scale = judging.tensor.tensor_scale, .form = BlockTensor::Form::kDense};
  reshape(operation_, shape_for(1), other);
  // The first and the last, so that one legal oddity among them does not hide the rest.
  for (const BlockPlace& place : {judging.failed_blocks.front(), judging.failed_blocks.back()}) {
    if (place.size > other.block.size()) return std::nullopt;
    for (std::size_t number = 0; number < other.blocks; ++number)
      copy_block(judging.tensor, place, other, number, other.block.size());
    exchange(other, nullptr);
    if (!fares_better(other, judging.tally)) return std::nullopt;
  }
  return LayoutFault{"The same block is right in a small dense tensor of its own.", false};
}

void BlockCaller::call_accepted(BlockTensor& tensor, Random* awkward, bool is_structured) {
  const std::uint64_t set_aside =
      declaration_.set_aside.empty() ? 0 : replace_set_aside(declaration_, tensor);
  exchange(tensor, awkward);

  Judging judging = judged(tensor);
  if (Tally& tally = judging.tally; !tally.findings.empty()) {
    const mxconform_tensor first = trial_.batch.inputs().front().tensor();
    if (const auto fault = blame_layout(judging, is_structured)) {
      Example example = std::ranges::min_element(tally.findings, {}, &Finding::level)->example;
      example.input.clear();
      example.description =
          fmt::format("In row {} of {} x {} elements (first input's strides {}, {}): {}",
                      example.site.position, tensor.shape.rows, tensor.shape.length,
                      first.row_stride, first.column_stride, example.description);
      tally = {};
      Finding& finding = tally.blame(clause::kLayout, judging.wrong_blocks.size());
      // The smallest tensor, but a named layout before none.
      finding.takes_example((fault->names_layout ? 0 : Bits{1} << 32) + tensor.shape.size());
      finding.example = std::move(example);
      finding.diagnosis = fault->diagnosis;
    }
  }
  Tally tally = tally_of(judging);
  count_set_aside(set_aside, tally);
  trial_.tally.merge(std::move(tally));
}

void BlockCaller::list(const Plan& plan, const BlockTensor& tensor, Random& /*random*/, Rows& rows,
                       const RowSink& sink) {
  const Operand& operand = plan.operation().a;
  rows.resize(tensor.blocks);
  if (narrows(plan.operation())) {
    rows.put("input", tensor.values);
  } else {
    const Packing packing = operand.layout.packing;
    rows.put("input", packing == Packing::kBytes ? tensor.codes
                                                 : pack_rows(packing, tensor.shape, tensor.codes));
  }
  rows.put("scale", tensor.scales);
  rows.put("tensor_scale", std::array{tensor.tensor_scale});
  sink(rows);
}

// Of whole blocks: for so many, or for as many as are accepted.
Shape BlockCaller::shape_for(std::size_t blocks) const {
  const Shape block = listed_block(declaration_);
  if (block_shape(operation_).rows == kWhole) return block;
  const auto [rows, length] = whole_multiples(block, declaration_.shapes);
  const std::size_t wanted = divide_up(blocks, length / block.length) * block.rows;
  return {fit(wanted, {rows, declaration_.shapes.rows.most}), length};
}

void BlockCaller::call_and_judge(BlockTensor& list, Random& random) {
  if (list.form != BlockTensor::Form::kList)
    return call_accepted(list, list.form == BlockTensor::Form::kAwkward ? &random : nullptr, true);
  const bool is_structured = operation_.a.layout.scales != ScaleLayout::kLinear;
  if (!operation_.a.has_tiles() && shape_for(list.blocks) == list.shape)
    return call_accepted(list, nullptr, is_structured);

  const std::size_t size = list.shape.length;
  BlockTensor part{.tensor_scale = list.tensor_scale, .form = BlockTensor::Form::kDense};
  for (std::size_t done = 0; done < list.blocks; done += part.blocks) {
    reshape(operation_, shape_for(list.blocks - done), part);
    for (std::size_t i = 0; i < part.blocks; ++i) {
      const std::size_t number = (done + i) % list.blocks;
      copy_block(list, {number, number, number * size, size}, part, i, size);
    }
    part.blocks = std::min(part.blocks, list.blocks - done);
    call_accepted(part, nullptr, is_structured);
    for (std::size_t i = 0; i < part.blocks; ++i)
      copy_block(part, {i, i, i * size, size}, list, done + i, size);
  }
}

}  // namespace mxconform
