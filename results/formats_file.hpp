// The user's own formats, from the file of --formats; see docs/formats.md.
#pragma once

#include <string>

namespace mxconform {

// Defines them all. Throws InputError, naming the file, the line and the field.
void define_formats_in(const std::string& path);

}  // namespace mxconform
