// Test vectors: the inputs of an operation's cases, with what is permitted for each.
#pragma once

#include <cstdio>

#include "suites/core/case.hpp"
#include "tables/sheet_writer.hpp"

namespace mxconform {

struct VectorOptions {
  std::string operation;
  Tier tier = Tier::kQuick;
  std::uint64_t seed = 1;
  std::uint64_t count = ~std::uint64_t{0};  // at most
  std::size_t length = 0;                   // of a product's rows; 0 for the default
  SheetFormat format = SheetFormat::kCsv;
};

// Calls `open` once nothing is left to refuse, and returns the number of rows. Throws InputError.
std::uint64_t write_vectors(const VectorOptions& options, const std::function<std::FILE*()>& open);

}  // namespace mxconform
