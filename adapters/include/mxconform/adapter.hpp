// Writes an adapter's C entry point from C++17 callables. It links nothing of mxconform.
//
//   MXCONFORM_ADAPTER(lib, "my-lib", "1.4") {
//     lib.add("encode/f32/e4m3/sat", [](float x) -> std::uint8_t { return to_e4m3(x); });
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "adapter.h"
#include "call.hpp"
#include "forms.hpp"

namespace mxconform {

// One registered operation. Its setters chain: lib.add(...).rows(16).contiguous().
class Offer {
 public:
  using ScaleOffset = std::function<std::size_t(std::size_t row, std::size_t block,
                                                std::size_t rows, std::size_t blocks)>;

  Offer& rows(std::size_t multiple, std::size_t most = 0) {
    return set(shapes_.rows, {multiple, most});
  }
  Offer& length(std::size_t multiple, std::size_t most = 0) {
    return set(shapes_.length, {multiple, most});
  }
  Offer& columns(std::size_t multiple, std::size_t most = 0) {
    return set(shapes_.columns, {multiple, most});
  }
  Offer& aligned(std::size_t bytes) { return set(shapes_.alignment, bytes); }
  Offer& contiguous() { return set(shapes_.contiguous, 1U); }
  Offer& batch(std::size_t values) { return set(batch_, values); }
  Offer& in_hardware(bool hardware) {
    return set(engine_, std::string(hardware ? "hardware" : "software"));
  }
  Offer& in_simulation() { return set(engine_, std::string("simulation")); }
  Offer& scale_offset(ScaleOffset offset) { return set(scale_offset_, std::move(offset)); }
  Offer& sweep(std::function<void(mxconform_sweep&)> function) {
    return set(sweep_, std::move(function));
  }
  Offer& signature(std::string types) { return set(signature_, std::move(types)); }

 private:
  friend class Library;

  template <class T>
  Offer& set(T& field, T value) {
    field = std::move(value);
    return *this;
  }

  static const char* or_null(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  }

  // No exception may cross the C interface.
  template <class Action>
  static const char* message_of(std::string& message, Action action) {
    try {
      action();
      return nullptr;
    } catch (const std::exception& error) {
      message = error.what();
    } catch (...) {
      message = "an exception that is no std::exception";
    }
    return message.c_str();
  }

  mxconform_operation describe() {
    mxconform_operation operation{};
    operation.name = name_.c_str();
    operation.not_offered = or_null(not_offered_);
    operation.engine = or_null(engine_);
    operation.signature = or_null(signature_);
    operation.batch = batch_;
    operation.shapes = shapes_;
    operation.context = this;
    operation.run = [](void* context, const mxconform_call* call) {
      auto& self = *static_cast<Offer*>(context);
      return message_of(self.error_, [&] { self.run_(*call); });
    };
    if (sweep_) {
      operation.sweep = [](void* context, mxconform_sweep* sweep) {
        auto& self = *static_cast<Offer*>(context);
        return message_of(self.error_, [&] { self.sweep_(*sweep); });
      };
    }
    if (scale_offset_) {
      operation.scale_offset = [](void* context, std::size_t row, std::size_t block,
                                  std::size_t rows, std::size_t blocks) {
        return static_cast<Offer*>(context)->scale_offset_(row, block, rows, blocks);
      };
    }
    return operation;
  }

  std::string name_;
  std::string not_offered_;
  std::string engine_;
  std::string signature_;
  std::string error_;
  std::size_t batch_ = 0;
  mxconform_shapes shapes_{};
  std::function<void(const Call&)> run_;
  std::function<void(mxconform_sweep&)> sweep_;
  ScaleOffset scale_offset_;
};

class Library {
 public:
  Library(const mxconform_request& request, std::string name, std::string version)
      : name_(std::move(name)),
        version_(std::move(version)),
        variant_(request.variant),
        wanted_(request.wanted, request.wanted + request.wanted_count),
        device_(request.device) {
    if (request.abi_version < MXCONFORM_REQUEST_WITH_FORMATS) return;
    formats_.assign(request.formats, request.formats + request.format_count);
    for (mxconform_format& format : formats_) format.name = keep(format.name, "").key;
  }

  // `function` takes one of the forms in forms.hpp.
  template <class F>
  Offer& add(std::string operation, F function) {
    using Form = detail::FormOf<F>;
    Offer& offer = offers_.emplace_back();
    offer.name_ = std::move(operation);
    offer.signature_ = Form::signature();
    offer.run_ = [function](const Call& call) mutable { Form::run(function, call); };
    return offer;
  }

  void not_offered(std::string operation, std::string reason) {
    Offer& offer = offers_.emplace_back();
    offer.name_ = std::move(operation);
    offer.not_offered_ = std::move(reason);
  }

  void unavailable(std::string reason_and_remedy) { unavailable_ = std::move(reason_and_remedy); }
  void fact(std::string key, std::string value) {
    facts_.push_back(keep(std::move(key), std::move(value)));
  }
  void list_variant(std::string name, std::string summary) {
    variants_.push_back(keep(std::move(name), std::move(summary)));
  }
  void set_device_count(std::uint32_t count) { adapter_.device_count = count; }

  const std::string& variant() const { return variant_; }
  const std::vector<std::string>& wanted() const { return wanted_; }
  const std::vector<mxconform_format>& formats() const { return formats_; }
  std::uint32_t device() const { return device_; }

  // An exception from `define` makes the target unavailable, with its message as the reason.
  const mxconform_adapter* publish(void (*define)(Library&)) {
    Offer::message_of(unavailable_, [&] { define(*this); });
    for (Offer& offer : offers_) operations_.push_back(offer.describe());
    adapter_.abi_version = MXCONFORM_ABI_VERSION;
    adapter_.name = name_.c_str();
    adapter_.version = version_.c_str();
    adapter_.unavailable = Offer::or_null(unavailable_);
    adapter_.operation_count = operations_.size();
    adapter_.operations = operations_.data();
    adapter_.fact_count = facts_.size();
    adapter_.facts = facts_.data();
    adapter_.variant_count = variants_.size();
    adapter_.variants = variants_.data();
    return &adapter_;
  }

 private:
  mxconform_pair keep(std::string key, std::string value) {
    const auto& kept = pairs_.emplace_back(std::move(key), std::move(value));
    return {kept.first.c_str(), kept.second.c_str()};
  }

  std::string name_;
  std::string version_;
  std::string variant_;
  std::vector<std::string> wanted_;
  std::vector<mxconform_format> formats_;
  std::uint32_t device_;
  std::string unavailable_;
  // Deques, since the C structures point into them.
  std::deque<Offer> offers_;
  std::deque<std::pair<std::string, std::string>> pairs_;
  std::vector<mxconform_operation> operations_;
  std::vector<mxconform_pair> facts_;
  std::vector<mxconform_pair> variants_;
  mxconform_adapter adapter_{};
};

}  // namespace mxconform

// NOLINTBEGIN(bugprone-macro-parentheses): `lib` names a parameter.
#define MXCONFORM_ADAPTER(lib, name, version)                                             \
  static void mxconform_define(::mxconform::Library&);                                    \
  extern "C" const mxconform_adapter* mxconform_entry(const mxconform_request* request) { \
    static ::mxconform::Library library(*request, name, version);                         \
    return library.publish(mxconform_define);                                             \
  }                                                                                       \
  static void mxconform_define(::mxconform::Library& lib)
// NOLINTEND(bugprone-macro-parentheses)
