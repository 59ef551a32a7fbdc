// Writes test vectors for a script, for Verilog's $readmemh, or for NumPy.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "suites/core/sheet.hpp"

namespace mxconform {

enum class SheetFormat { kCsv, kMemh, kNpy };

template <>
struct Names<SheetFormat> {
  static constexpr std::string_view kValues[] = {"csv", "memh", "npy"};
};

// Every member throws std::system_error if the file cannot be written.
class SheetWriter {
 public:
  SheetWriter(SheetFormat format, std::FILE* file) : format_(format), file_(file) {}

  // `title` is for a format that has comments.
  void start(const Sheet& blank, std::uint64_t rows, const std::string& title);
  void write(const Sheet& sheet);
  void finish();

 private:
  void put(std::string_view bytes);
  void write_text(const Sheet& sheet);

  SheetFormat format_;
  std::FILE* file_;
  std::vector<char> buffer_;
};

}  // namespace mxconform
