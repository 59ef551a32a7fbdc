#include "tables/sheet_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "oracle/notation.hpp"
#include "tables/npy.hpp"

namespace mxconform {
namespace {

std::system_error write_error() {
  return {errno, std::generic_category(), "the vectors cannot be written"};
}

char* put_cell(char* out, std::span<const Bits> items, std::size_t digits) {
  for (Bits item : items) {
    for (std::size_t i = digits; i-- > 0; item >>= 4) out[i] = "0123456789abcdef"[item & 15];
    out += digits;
  }
  return out;
}

std::size_t digits_in_row(const Rows& rows) {
  std::size_t digits = 0;
  for (const Column& column : rows.columns) digits += column.width * digits_of(*column.format);
  return digits;
}

}  // namespace

void SheetWriter::put(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) throw write_error();
}

void SheetWriter::start(const Sheet& blank, std::uint64_t rows, const std::string& title) {
  std::vector<std::string_view> names;
  std::vector<std::size_t> bits;
  for (const Column& column : blank.rows.columns) {
    names.push_back(column.name);
    bits.push_back(4 * column.width * digits_of(*column.format));
  }
  if (format_ == SheetFormat::kNpy) return put(npy_header(blank.rows, rows));
  if (format_ == SheetFormat::kMemh) {
    return put(fmt::format("// {}\n// A row has {} bits: {}\n// {}\n", title,
                           4 * digits_in_row(blank.rows), fmt::join(bits, " + "),
                           fmt::join(names, " ")));
  }
  if (!blank.text_name.empty()) names.push_back(blank.text_name);
  put(fmt::format("{}\n", fmt::join(names, ",")));
}

// In CSV each cell starts with 0x, so that no spreadsheet takes it for a number.
void SheetWriter::write_text(const Sheet& sheet) {
  const Rows& rows = sheet.rows;
  const bool is_csv = format_ == SheetFormat::kCsv;
  const bool has_text = !sheet.text_name.empty();
  std::size_t most = rows.count * (digits_in_row(rows) + 3 * rows.columns.size() + 1);
  for (std::size_t row = 0; has_text && row < rows.count; ++row) most += sheet.texts[row]->size();
  buffer_.resize(std::max(buffer_.size(), most));
  char* out = buffer_.data();
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (const Column& column : rows.columns) {
      if (is_csv) out = std::copy_n("0x", 2, out);
      out = put_cell(out, column.cell(row), digits_of(*column.format));
      *out++ = is_csv ? ',' : '_';
    }
    out = has_text ? std::ranges::copy(*sheet.texts[row], out).out : out - 1;
    *out++ = '\n';
  }
  put({buffer_.data(), out});
}

void SheetWriter::write(const Sheet& sheet) {
  if (format_ != SheetFormat::kNpy) return write_text(sheet);
  npy_records(sheet.rows, buffer_);
  put({buffer_.data(), buffer_.size()});
}

void SheetWriter::finish() {
  if (std::fflush(file_) != 0) throw write_error();
}

}  // namespace mxconform
