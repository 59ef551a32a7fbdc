#include "tables/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

namespace mxconform {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kLongestHeader = 65535;
constexpr std::size_t kMostBrackets = 1000;
constexpr std::size_t kLongestRecord = std::size_t{1} << 20;
constexpr std::size_t kMostBytesInBatch = std::size_t{1} << 22;
constexpr std::size_t kDataAlignment = 64;

// Calls `action` with a zero of the unsigned type that has so many bytes.
template <class Action>
void with_item_type(std::size_t bytes, Action action) {
  if (bytes == 1) return action(std::uint8_t{});
  if (bytes == 2) return action(std::uint16_t{});
  if (bytes == 4) return action(std::uint32_t{});
  action(std::uint64_t{});
}

struct Field {
  std::string type;       // "<u4"
  std::size_t bytes = 0;  // of an item
  std::size_t items = 1;
  std::size_t offset = 0;
};

Field field_of(const json& type) {
  Field field{.type = type.get<std::string>()};
  if (field.type.size() < 3 || field.type[1] == 'O')
    throw InputError("it holds the type '{:.40}', which is no number", field.type);
  const std::size_t size = std::strtoul(&field.type[2], nullptr, 10);
  field.bytes = std::min(size, kLongestRecord + 1) * (field.type[1] == 'U' ? 4 : 1);
  return field;
}

std::uint64_t extent_of(const json& shape, std::size_t axis) {
  if (!shape.at(axis).is_number_unsigned())
    throw InputError("a shape in its header is not of whole numbers below 2^64");
  return shape.at(axis).get<std::uint64_t>();
}

std::size_t product_of(const json& shape, std::size_t first) {
  std::size_t product = 1;
  for (std::size_t i = first; i < shape.size(); ++i) {
    const std::size_t extent = std::min<std::size_t>(extent_of(shape, i), kLongestRecord + 1);
    product = std::min(product * extent, kLongestRecord + 1);
  }
  return product;
}

// The header is a Python literal, of which JSON is a respelling.
json parse_literal(std::string_view literal) {
  std::string text;
  bool in_string = false;
  for (const char letter : literal) {
    in_string ^= letter == '\'';
    const bool closes = !in_string && (letter == ')' || letter == ']' || letter == '}');
    if (closes && text.ends_with(',')) text.pop_back();
    if (letter == '\'') {
      text += '"';
    } else if (in_string) {
      text += letter == '"' || letter == '\\' || letter < ' ' ? '?' : letter;
    } else if (letter != ' ') {
      text += letter == '(' ? '['
              : letter == ')'
                  ? ']'
                  : static_cast<char>(letter | (letter == 'T' || letter == 'F' ? ' ' : 0));
    }
  }
  if (static_cast<std::size_t>(
          std::ranges::count_if(text, [](char c) { return c == '[' || c == '{'; })) > kMostBrackets)
    throw InputError("its header has more than {} fields", kMostBrackets);
  return json::parse(text);
}

// 1,024 codes and their 32 scales are as many items as 1,056 codes.
bool could_hold_scales(Rows rows, std::size_t items) {
  if (rows.find("a_scale") == nullptr && rows.find("b_scale") == nullptr) return false;
  for (std::size_t length = 1; length < items; length += length < rows.block ? 1 : rows.block) {
    rows.set_length(length);
    std::size_t total = 0;
    for (const Column& column : rows.columns) total += column.name != "c" ? column.width : 0;
    if (total == items) return true;
  }
  return false;
}

// A float's bits are taken as they are, so it must be of the very format. Of ml_dtypes' types,
// float8_e5m2 is saved as a float of one byte, and the others as plain bytes.
bool holds_bits_of(const Field& field, const Format& format) {
  if (!std::has_single_bit(field.bytes) || field.bytes > 8 || field.bytes < format.bytes())
    return false;
  const char kind = field.type[1];
  if (kind == 'f')
    return format.name == (field.bytes == 1 ? "e5m2" : fmt::format("f{}", 8 * field.bytes));
  return kind == 'u' || kind == 'i' || (kind == 'V' && field.bytes == format.bytes());
}

// Undoes the widening of a signed integer that had the format's own size.
void drop_sign_extension(const Field& field, Column& column) {
  const Format& format = *column.format;
  const Bits ones = ~Bits{0} >> (64 - 8 * field.bytes);
  if (field.type[1] != 'i' || format.bits % 8 != 0) return;
  for (Bits& item : column.items) {
    if ((item | format.last_code() >> 1) == ones) item &= format.last_code();
  }
}

class NpyRows : public RowSource {
 public:
  NpyRows(const std::string& path, std::ifstream file, Header header, const TableOptions& options)
      : RowSource(path, std::move(file), std::move(header)) {
    try {
      describe(read_header(), options.columns);
    } catch (const json::exception&) {
      throw InputError(path_ + ": its header is not that of a plain or flat structured .npy array");
    } catch (const InputError& cause) {
      throw InputError(path_ + ": " + cause.what());
    }
  }

  std::string_view place_name() const override { return "Row"; }

  bool read(Rows& rows) override {
    if (next_ == 0) fit(rows);
    if (next_ == rows_) {
      if (file_.peek() != std::istream::traits_type::eof())
        throw error(next_, "", "more follows the array; save one array in a file");
      return false;
    }
    rows.resize(std::min<std::uint64_t>(
        {rows.batch(), rows_ - next_, divide_up(kMostBytesInBatch, record_)}));
    rows.first_line = next_;
    read_records(rows.count);
    for (Column& column : rows.columns) {
      if (header_.has(column.name)) {
        extract(fields_[header_.place_of(column.name)], rows.count, column);
      } else {
        std::ranges::fill(column.items, *column.if_absent);
      }
    }
    next_ += rows.count;
    return true;
  }

 private:
  std::string read_text(std::size_t size) {
    std::string text(size, '\0');
    if (!file_.read(text.data(), static_cast<std::streamsize>(size)))
      throw InputError("it ends inside its header");
    data_start_ += size;
    return text;
  }

  json read_header() {
    const std::string start = read_text(kNpyMagic.size() + 2);
    const int version = static_cast<unsigned char>(start[kNpyMagic.size()]);
    if (!start.starts_with(kNpyMagic) || version < 1 || version > 3)
      throw InputError("it is neither UTF-8 text nor a .npy file of version 1 to 3");
    const std::string length = read_text(version == 1 ? 2 : 4);
    std::uint32_t size = 0;
    std::memcpy(&size, length.data(), length.size());
    if (size > kLongestHeader) throw InputError("a header has at most {} bytes", kLongestHeader);
    return parse_literal(read_text(size));
  }

  void describe(const json& header, const std::string& columns) {
    const json& shape = header.at("shape");
    const json& type = header.at("descr");
    rows_ = extent_of(shape, 0);
    if (rows_ == 0) throw InputError("it has no rows");
    is_plain_ = type.is_string();
    if (shape.size() != (is_plain_ ? 2 : 1)) {
      throw InputError(
          "save a structured array with the fields {}, or a 2-D one with a row for each input",
          header_.required());
    }
    if (is_plain_) {
      presumes_columns_ = columns.empty();
      header_.take_option(columns.empty() ? header_.required() : columns);
      fields_.assign(header_.width(), field_of(type));
      record_ = fields_[0].bytes * product_of(shape, 1);
      is_by_column_ = header.at("fortran_order").get<bool>();
    } else {
      describe_fields(type, columns);
    }
    if (record_ == 0 || record_ > kLongestRecord)
      throw InputError("a row has from 1 to {} bytes", kLongestRecord);
  }

  void describe_fields(const json& type, const std::string& columns) {
    std::vector<std::string> names;
    for (const json& entry : type) {
      Field& field = fields_.emplace_back(field_of(entry.at(1)));
      field.items = entry.size() > 2 ? product_of(entry.at(2), 0) : 1;
      field.offset = record_;
      record_ += field.bytes * field.items;
      const std::string name = entry.at(0).get<std::string>();
      // One with no name is padding.
      if (name.empty()) {
        fields_.pop_back();
      } else {
        names.push_back(name);
      }
    }
    if (!header_.take(names)) {
      throw InputError("it needs the fields {}, and has {:.200}", header_.required(),
                       fmt::to_string(fmt::join(names, ",")));
    }
    header_.settle_ignored(columns);
    for (const std::size_t place : header_.doubtful_places()) {
      if (std::string_view("uifV").find(fields_[place].type[1]) != std::string_view::npos)
        throw header_.doubt_about(place);
    }
  }

  // A product's length is the one under which the columns fill a row.
  void lay_out_plain_array(Rows& rows) {
    const std::size_t items = record_ / fields_[0].bytes;
    const auto lay_out = [&] {
      for (const Column& column : rows.columns) {
        if (header_.has(column.name)) fields_[header_.place_of(column.name)].items = column.width;
      }
      std::size_t total = 0;
      for (Field& field : fields_)
        field.offset = std::exchange(total, total + field.items) * field.bytes;
      return total;
    };
    const std::size_t needed = lay_out();
    for (std::size_t length = 1; rows.usual_length != 0;
         length += length < rows.block ? 1 : rows.block) {
      rows.set_length(length);
      if (lay_out() >= items) break;
    }
    if (lay_out() != items) {
      throw InputError(
          "{}: a row has {} items, where its columns take {}; name them with --columns", path_,
          items, needed);
    }
    if (presumes_columns_ && could_hold_scales(rows, items)) {
      throw InputError(
          "{}: a row's {} items may or may not include scales; name them with --columns", path_,
          items);
    }
  }

  void fit(Rows& rows) {
    if (is_plain_) lay_out_plain_array(rows);
    if (rows.usual_length != 0) {
      const Column& elements = *std::ranges::find(rows.columns, 1U, &Column::elements_each);
      const std::size_t items =
          std::max<std::size_t>(fields_[header_.place_of(elements.name)].items, 1);
      rows.set_length(rows.admits(items) ? items : round_up(items, rows.block));
    }
    for (const Column& column : rows.columns) {
      if (!header_.has(column.name)) continue;
      const Field& field = fields_[header_.place_of(column.name)];
      const Format& format = *column.format;
      const auto refuse = [&](const std::string& why) {
        return InputError("{}: column {}: {}", path_, column.name, why);
      };
      if (!holds_bits_of(field, format)) {
        throw refuse(fmt::format(
            "its type '{:.40}' does not hold the bits of {}; save them as unsigned integers",
            field.type, format.name));
      }
      if (field.items != column.width)
        throw refuse(fmt::format("it has {} items in a row, not {}", field.items, column.width));
    }
  }

  void read_records(std::size_t count) {
    bytes_.resize(count * record_);
    const std::size_t parts = is_by_column_ ? record_ / fields_[0].bytes : 1;
    const std::size_t size = bytes_.size() / parts;
    for (std::size_t part = 0; part < parts; ++part) {
      const std::uint64_t start = data_start_ + (part * rows_ + next_) * fields_[0].bytes;
      if (is_by_column_ && !file_.seekg(static_cast<std::streamoff>(start)))
        throw InputError(path_ + ": an array in Fortran order must be a whole file, not a pipe");
      if (!file_.read(&bytes_[part * size], static_cast<std::streamsize>(size))) {
        throw error(next_ + file_.gcount() * count / size, "",
                    fmt::format("the file ends here, but its header says {} rows", rows_));
      }
    }
  }

  void extract(const Field& field, std::size_t count, Column& column) const {
    const std::size_t row_step = is_by_column_ ? field.bytes : record_;
    const std::size_t item_step = is_by_column_ ? count * field.bytes : field.bytes;
    const char* const first = &bytes_[field.offset * (is_by_column_ ? count : 1)];
    const bool is_swapped = field.type[0] == '>';
    const std::size_t width = column.width;
    Bits* const items = column.items.data();
    Bits all = 0;
    with_item_type(field.bytes, [&](auto item) {
      const auto take = [&](const char* from, std::size_t step, std::size_t size, Bits* to) {
        Bits any = 0;
        for (std::size_t i = 0; i < size; ++i) {
          std::memcpy(&item, from + i * step, sizeof(item));
          any |= to[i] = is_swapped ? __builtin_bswap64(item) >> (64 - 8 * sizeof(item)) : item;
        }
        all |= any;
      };
      if (width == 1) return take(first, row_step, count, items);
      for (std::size_t row = 0; row < count; ++row)
        take(first + row * row_step, item_step, width, items + row * width);
    });
    const Format& format = *column.format;
    if (all <= format.last_code()) return;
    drop_sign_extension(field, column);
    const auto misfit =
        std::ranges::find_if(column.items, [&](Bits item) { return item > format.last_code(); });
    if (misfit == column.items.end()) return;
    throw error(next_ + (misfit - column.items.begin()) / width, column.name,
                fmt::format("{:#x} does not fit {} ({} bits)", *misfit, format.name, format.bits));
  }

  std::vector<Field> fields_;
  bool is_plain_ = false;
  bool presumes_columns_ = false;
  bool is_by_column_ = false;
  std::size_t record_ = 0;  // bytes
  std::uint64_t data_start_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t next_ = 0;
  std::vector<char> bytes_;
};

}  // namespace

std::string npy_header(const Rows& blank, std::uint64_t rows) {
  std::vector<std::string> fields;
  fields.reserve(blank.columns.size());
  for (const Column& column : blank.columns) {
    const bool is_vector = column.width > 1 || column.elements_each != 0;
    fields.push_back(fmt::format("('{}', '<u{}'{})", column.name, column.format->bytes(),
                                 is_vector ? fmt::format(", ({},)", column.width) : ""));
  }
  std::string text = fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({},), }}",
                                 fmt::join(fields, ", "), rows);
  const std::size_t before = kNpyMagic.size() + 4;
  text.resize(round_up(before + text.size() + 1, kDataAlignment) - before, ' ');
  text.back() = '\n';
  return std::string(kNpyMagic) +
         std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)} +
         text;
}

void npy_records(const Rows& rows, std::vector<char>& bytes) {
  std::size_t record = 0;
  for (const Column& column : rows.columns) record += column.width * column.format->bytes();
  bytes.resize(rows.count * record);
  std::size_t offset = 0;
  for (const Column& column : rows.columns) {
    with_item_type(column.format->bytes(), [&](auto item) {
      const Bits* const items = column.items.data();
      const std::size_t width = column.width;
      const std::size_t count = rows.count;
      const std::size_t step = record;
      for (std::size_t i = 0; i < width && count > 0; ++i, offset += sizeof(item)) {
        char* const first = &bytes[offset];
        for (std::size_t row = 0; row < count; ++row)
          std::memcpy(first + row * step, items + row * width + i, sizeof(item));
      }
    });
  }
}

std::unique_ptr<RowSource> npy_rows(const std::string& path, std::ifstream file, Header header,
                                    const TableOptions& options) {
  return std::make_unique<NpyRows>(path, std::move(file), std::move(header), options);
}

}  // namespace mxconform
