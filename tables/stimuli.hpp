// The inputs that the cases of `run` give to a target, as rows.
#pragma once

#include <functional>
#include <vector>

#include "suites/core/case.hpp"

namespace mxconform {

class Stimuli {
 public:
  // `case_number` is the same for the rows of one case.
  using Sink = std::function<void(const Rows& rows, std::size_t case_number)>;

  // `length` is that of a product's rows. Throws InputError if no table can hold tier `asked`.
  Stimuli(const Operation& operation, std::uint64_t seed, std::size_t length, Tier asked);

  // With no rows.
  const Rows& blank() const { return blank_; }
  // The rows that the cases of this very tier add, the sweep aside. Some repeat.
  void list(Tier tier, const Sink& sink) const;
  std::uint64_t count(Tier tier) const;
  // If tier full tries every input: the scales under which it does, or {0}.
  const std::vector<Bits>& swept_scales() const { return swept_scales_; }

 private:
  Rows blank_;
  std::vector<Case> cases_;
  std::vector<Bits> swept_scales_;
};

}  // namespace mxconform
