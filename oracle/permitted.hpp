// The oracle's answer: a set of results, never one golden value.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "spec/format.hpp"

namespace mxconform {

class Permitted {
 public:
  // The empty set. A result outside the set breaks `clause`.
  Permitted(const Format& format, const Clause& clause) : format_(&format), clause_(&clause) {}

  Permitted& add(Bits code) {
    if (std::ranges::find(codes(), code) == codes().end()) codes_.at(count_++) = code;
    return *this;
  }
  Permitted& add_nan() { return set(any_nan_, true); }
  Permitted& add_everything() { return set(everything_, true); }
  // Nor Inf.
  Permitted& add_all_but_nan() { return set(all_but_nan_, true); }
  Permitted& add(const Permitted& other) {
    for (const Bits code : other.codes()) add(code);
    any_nan_ |= other.any_nan_;
    everything_ |= other.everything_;
    all_but_nan_ |= other.all_but_nan_;
    if (other.wrong_zero_) wrong_zero_ = other.wrong_zero_;
    return *this;
  }
  // The zero of the other sign breaks only a convention.
  Permitted& warn_on(Bits zero) { return set(wrong_zero_, std::optional(zero)); }
  Permitted& open(const Choice& choice) { return set(choice_, &choice); }
  Permitted& mark_tie() { return set(tie_, true); }
  Permitted& under(const Clause& clause) { return set(clause_, &clause); }

  bool contains(Bits code) const {
    if (code > format_->last_code()) return false;
    return everything_ || std::ranges::find(codes(), code) != codes().end() ||
           (format_->is_nan(code) ? any_nan_ : all_but_nan_ && format_->is_finite(code));
  }
  // Null if the result is permitted.
  const Clause* broken_by(Bits code) const {
    if (contains(code)) return nullptr;
    return code == wrong_zero_ ? &clause::kSignOfZero : clause_;
  }

  const Format& format() const { return *format_; }
  const Clause& clause() const { return *clause_; }
  const Choice* choice() const { return choice_; }
  // Where there are two neighbours, the one nearer to zero comes first.
  std::span<const Bits> codes() const { return {codes_.data(), count_}; }
  bool any_nan() const { return any_nan_; }
  bool everything() const { return everything_; }
  bool all_but_nan() const { return all_but_nan_; }
  // The input lies exactly between two results.
  bool is_tie() const { return tie_; }

  bool operator==(const Permitted&) const = default;

 private:
  template <class T>
  Permitted& set(T& field, T value) {
    field = value;
    return *this;
  }

  const Format* format_;
  const Clause* clause_;
  const Choice* choice_ = nullptr;
  std::array<Bits, 8> codes_{};
  std::size_t count_ = 0;
  std::optional<Bits> wrong_zero_;
  bool any_nan_ = false;
  bool everything_ = false;
  bool all_but_nan_ = false;
  bool tie_ = false;
};

}  // namespace mxconform
