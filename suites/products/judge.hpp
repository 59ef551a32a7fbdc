// Judges the results of dot products, whether a target has just given them or a file holds them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "suites/products/batch.hpp"

namespace mxconform {

class DenseErrors;
struct Estimate;
enum class Range;

// Where the results came from. The arguments number a result in its batch.
struct Provenance {
  std::function<Site(std::size_t)> site;
  std::function<std::string(std::size_t)> place;  // "Row 7, with K = 32". Optional.
  // Of the batch; the example comes from the lowest.
  std::uint64_t rank = 0;
  // What about the memory layout explains the wrong results; empty if nothing does. Optional.
  std::function<std::string()> layout_fault;
};

// Counters named kErrorCounter + "2^-13" count results whose error, as a share of the sum of the
// terms' magnitudes, is from 2^-13 up to 2^-12. The others end in "0" and "not finite".
inline constexpr std::string_view kErrorCounter = "error ";

// Counters named kModelCounter + "hopper" count the recorded rows that a model reproduces.
inline constexpr std::string_view kModelCounter = "reproduced by ";

enum class Errors {
  kIgnored,
  kMeasured,
  kMeasuredInRange,  // near the ends of the result's range, an error says nothing of the
                     // accumulator
  kTestedTogether,   // by DenseErrors
};

class ProductJudge {
 public:
  // Throws InputError if the declared accumulator is unknown.
  explicit ProductJudge(const Operation& operation);

  // `dense`, if given, gets each finite result that has enough terms.
  void judge(const ProductBatch& batch, Results results, const Provenance& provenance,
             Errors errors, Tally& tally, DenseErrors* dense = nullptr) const;
  // Leaves any declared model aside.
  bool permits_all(const ProductBatch& batch, Results results) const;

 private:
  struct Ruling;

  Ruling rule_on(const DotRow& row, const Estimate& estimate, Range range, Bits result,
                 bool wants_sample) const;
  bool permits(const Accumulator& accumulator, const DotRow& row, const Estimate& estimate,
               Bits result) const;
  const Clause* broken_by(const PermittedSums& permitted, const DotRow& row,
                          const Estimate& estimate, Bits result) const;
  Example example(const Clause& clause, const DotRow& row, Bits result) const;

  const Operation& operation_;
  Accumulator declared_;
  Accumulator least_;
};

// A range, "inf" and "nan", as far as they are permitted.
std::vector<std::string> permitted_list(const PermittedSums& permitted);

// Records the worst error and the median, from the counters of a whole case.
void note_worst_error(Tally& tally);

}  // namespace mxconform
