// Puts the rows that are likeliest to show a fault first.
#pragma once

#include <bit>
#include <vector>

#include "suites/core/suite.hpp"

namespace mxconform {

enum Grain { kExtreme, kCoarse, kMedium, kFine };
enum Class : Bits { kZero, kSubnormal, kLeastBinade, kNormal, kTopBinade, kLargest, kInf, kNan };

Bits exponent_of(const Format& format, Bits code);
Bits class_of(const Format& format, Bits code);
Bits signed_class(const Format& format, Bits code);

// What a row could show that another would not: "a subnormal result, just above a tie".
class RowFeatures {
 public:
  void start(std::size_t number_of_case) {
    keys_.clear();
    case_number = number_of_case;
  }

  template <class... Parts>
  void add(Grain grain, std::string_view name, Parts... parts) {
    // The length and the ends tell the names apart, and cost nothing at run time.
    Bits hash = name.size() << 16 | name.front() << 8 | name.back();
    ((hash = (std::rotl(hash, 23) + parts) * 0x9e3779b97f4a7c15), ...);
    keys_.push_back({grain, static_cast<std::uint32_t>(hash >> (64 - kSeenBits))});
  }

  // If the row has a feature of that grain that none before had, all of its features count as seen.
  bool take_if_new(Grain grain);

  std::size_t case_number = 0;

 private:
  static constexpr int kSeenBits = 26;
  struct Key {
    Grain grain;
    std::uint32_t bit;
  };

  std::vector<bool> seen_ = std::vector<bool>(std::size_t{1} << kSeenBits);
  std::vector<Key> keys_;
};

// Of any operation whose outputs each come from one input.
void conversion_features(const Rows& sheet, std::size_t row, RowFeatures& features);

// The numbers of all rows of an answered sheet. First come rows that each show a new coarse
// feature, such as a tie among the subnormals; then finer ones; then the rest, from each case in
// turn.
std::vector<std::size_t> revealing_order(const Suite& suite, const Rows& sheet,
                                         const std::vector<std::size_t>& case_of_row);

}  // namespace mxconform
