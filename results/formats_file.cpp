#include "results/formats_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "results/toml_fields.hpp"
#include "spec/catalogue.hpp"

namespace mxconform {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20;

// Exponent_Bits is exponent-bits.
std::string plain_word(std::string_view typed) {
  std::string word(typed);
  for (char& letter : word)
    letter = letter == '_' || letter == ' '
                 ? '-'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

// One format's table, with each key in its plain spelling.
class Fields {
 public:
  explicit Fields(const toml::table& table) : table_(table) {
    const std::vector<std::string> keys{"sign", "exponent-bits", "mantissa-bits",
                                        "bias", "infinity",      "nan"};
    for (const auto& [key, node] : table) {
      if (plain_word(key) == "bits")
        refuse(node, "bits: leave it out; it follows from sign, exponent-bits and mantissa-bits");
      if (std::ranges::count(keys, plain_word(key)) == 0)
        refuse(node, unknown_name("field", key.str(), keys).what());
      if (!nodes_.emplace(plain_word(key), &node).second)
        refuse(node, fmt::format("{}: it is given twice", plain_word(key)));
    }
  }

  bool has(const std::string& key) const { return nodes_.contains(key); }
  const toml::node& place_of(const std::string& key) const {
    return has(key) ? *nodes_.at(key) : table_;
  }

  std::int64_t number(const std::string& key) const {
    if (!has(key)) throw BadField(key, "it is missing");
    return number_in(place_of(key), key);
  }

  // One code, or a list of them.
  std::vector<std::int64_t> codes(const std::string& key) const {
    if (!has(key)) return {};
    if (!place_of(key).is_array()) return {number(key)};
    std::vector<std::int64_t> all;
    for (const toml::node& code : *place_of(key).as_array()) all.push_back(number_in(code, key));
    return all;
  }

  Sign sign() const {
    if (!has("sign")) return Sign::kMagnitude;
    const std::string word = plain_word(place_of("sign").value_or(""));
    if (word == "unsigned") return Sign::kNone;
    if (word == "sign-magnitude") return Sign::kMagnitude;
    if (std::ranges::count(Names<Sign>::kValues, word) == 0)
      throw BadField("sign", R"(it is "magnitude", "none" or "twos-complement")");
    return parse_name<Sign>("sign", word);
  }

 private:
  static std::int64_t number_in(const toml::node& node, const std::string& key) {
    if (!node.is_integer())
      throw BadField(key, "write a whole number with no quotes, such as 3 or 0x7f");
    return node.as_integer()->get();
  }

  const toml::table& table_;
  std::map<std::string, const toml::node*> nodes_;
};

void define(const std::string& name, const toml::node& node) {
  if (!node.is_table())
    refuse(node, fmt::format("'{}' is outside a format; start each with its name, such as [my-fp8]",
                             name));
  const Fields fields(*node.as_table());
  try {
    FormatDefinition definition{name, fields.sign()};
    // An integer's steps are those of a float with these.
    const auto number = [&](const std::string& key) {
      return definition.sign == Sign::kTwosComplement && !fields.has(key) ? 1 : fields.number(key);
    };
    definition.exponent_bits = number("exponent-bits");
    definition.mantissa_bits = fields.number("mantissa-bits");
    definition.bias = number("bias");
    definition.infinity = fields.codes("infinity");
    definition.nan = fields.codes("nan");
    define_format(definition);
  } catch (const BadField& bad) {
    refuse(fields.place_of(bad.field), fmt::format("format {:.40}: {}", name, bad.what()));
  }
}

}  // namespace

void define_formats_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  if (!file || file.read(text.data(), std::ssize(text)).bad())
    throw InputError("{}: {}", path, std::strerror(errno));
  text.resize(file.gcount());
  if (text.size() > kLargestFile) throw InputError("{}: a file of formats has at most 1 MiB", path);
  at_place(path + ":", [&] {
    const toml::table formats = parse_toml(text);
    if (formats.empty()) throw InputError("1: it defines no format");
    for (const auto& [name, node] : formats) define(std::string(name.str()), node);
  });
}

}  // namespace mxconform
