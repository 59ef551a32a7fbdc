// NumPy's .npy files, as NEP 1 and numpy.lib.format define them.
#pragma once

#include "tables/row_source.hpp"

namespace mxconform {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Of a structured array with a field of unsigned integers for each column.
std::string npy_header(const Rows& blank, std::uint64_t rows);
void npy_records(const Rows& rows, std::vector<char>& bytes);

// Reads a structured array, or a plain one with the items of a row side by side.
std::unique_ptr<RowSource> npy_rows(const std::string& path, std::ifstream file, Header header,
                                    const TableOptions& options);

}  // namespace mxconform
