// Gives a batch of dot products to the target, in as many calls as its declared shapes need.
#pragma once

#include <cstdint>
#include <vector>

#include "suites/products/judge.hpp"

namespace mxconform {

// Its length must be one that the target accepts.
struct ProductInputs {
  ProductBatch batch;
  Errors errors = Errors::kIgnored;
  // With odd addresses, strides and hostile padding; otherwise dense, and padded with zeros.
  bool is_awkward = false;
};

class ProductCaller {
 public:
  ProductCaller(const Plan& plan, Trial& trial);

  static void list(const Plan& plan, const ProductInputs& inputs, Random& random, Rows& rows,
                   const RowSink& sink);
  std::vector<std::uint32_t> call_and_judge(const ProductInputs& inputs, Random& random);

 private:
  // Rows of a call, of which the first `used` are the batch's from `first` on; the rest repeat
  // them.
  struct Band {
    std::size_t first;
    std::size_t used;
    std::size_t rows;

    std::size_t operator[](std::size_t row) const {
      return first + (row < used ? row : row % used);
    }
  };

  static std::vector<Band> bands(std::size_t count, mxconform_extent accepted);
  // With the scales that the target's blocks can hold.
  static ProductBatch with_shared_scales(const Declaration& declaration, ProductBatch batch);
  std::vector<std::uint32_t> call(const ProductBatch& batch, Random* awkward);
  void call_once(const ProductBatch& batch, Band down, Band across, Random* awkward,
                 std::vector<std::uint32_t>& results);
  Placement placement(Random* awkward) const;
  void add_operand(const Operand& operand, const Matrix& matrix, std::span<const std::size_t> rows,
                   Random* awkward, Batch& to);
  ProductBatch misread(ProductBatch batch, bool is_a, const Operand& read_as);

  std::string other_layout_text(const ProductBatch& batch, Results results);

  const Declaration& declaration_;
  const Operation& operation_;
  Trial& trial_;
  ProductJudge judge_;
};

}  // namespace mxconform
