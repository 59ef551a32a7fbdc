// Rows from the cells of a text table.
#pragma once

#include "tables/row_source.hpp"

namespace mxconform {

std::unique_ptr<RowSource> text_rows(const std::string& path, std::ifstream file, Header header,
                                     const TableOptions& options);

}  // namespace mxconform
