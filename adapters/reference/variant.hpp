// A variant is the reference with one change. `faulty` and `legal` are lists of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "implementation.hpp"

namespace mxconform {
class Library;
}

namespace reference {

using Change = std::function<void(Implementation&)>;
// Whether a variant is what it claims to be on an operation that it does not list.
using Reach = bool (*)(const Operation&);

struct Variant {
  // Out of line, so that a long list of variants compiles quickly.
  Variant(const char* name, const char* summary, std::initializer_list<const char*> operations,
          Change change, Reach reach = nullptr);

  const char* name;  // "wrong-at=BITS" stands for "wrong-at=" and any argument
  const char* summary;
  std::vector<const char*> operations;
  Change change;
  Reach reach;
};

using Variants = std::vector<Variant>;

Variants joined(std::initializer_list<Variants> lists);
// Null if there is none.
const Variant* find_variant(const Variants& variants, std::string_view name);

// Throws if the name cannot be parsed.
Implementation implementation_of(const std::string& operation, const Change& change = nullptr,
                                 OwnFormats own = {});
// Offers `listed`, and those operations within `reach` that the user has named in full.
void offer(mxconform::Library& lib, std::vector<std::string> listed, const Change& change,
           Reach reach);
// Lists every variant, and offers the operations of the one that was asked for.
void offer_family(mxconform::Library& lib, const Variants& variants);

// The reaches that several variants have.
bool quantizes(const Operation& operation);
bool rounds_ties_to_even(const Operation& operation);  // to a format with a mantissa
bool has_scales_such_that(const Operation& operation, bool (*holds)(const Operand&));
bool reads_scales(const Operation& operation);

// Changes of the forms that most variants take.
Change unchanged();
Change both(Change first, Change second);
Change only_when(bool (*applies)(const Call&), Change change);
Change with_rule(Rule rule);
Change with_encoder(std::function<void(Encoder&)> change);
// Passes each value through `replace` before it is encoded.
Change with_inputs(u32 (*replace)(u32 value));
// Replaces each code, given the value and the reference's code for it.
Change with_codes(std::function<u8(const Encoder&, u32 value, u8 code)> replace);
// Replaces each random word, given all of the batch's.
Change with_random(u32 (*replace)(const Batch&, size_t index));
Change with_decoding(decltype(Implementation::decode) decode);
Change with_result_rounding(decltype(Implementation::round) round);
Change with_scales(std::function<void(const Operation&, const Block&)> amend);
Change with_block_codes(std::function<void(const Operation&, const Block&)> amend);
Change with_sum(std::function<Number(const Operation&, const Factors&)> sum);
Change around_calls(decltype(Implementation::around) around);

constexpr u8 noise_of(u32 value) { return value * 0x9E3779B1 >> 24; }
// The largest magnitude in a block, leaving out any above `limit`.
u32 amax_up_to(u32 limit, const Block& block);
// Encodes each value times `factor`, in float32, which stands in for the reciprocal of the scale.
void multiply_block(const Operation& operation, const Block& block, const Number& factor);

}  // namespace reference
