#include <gmock/gmock.h>

#include <cstdint>
#include <mxconform/device.hpp>
#include <numeric>
#include <optional>
#include <vector>

#include "device/on_cpu/host_tensor.hpp"

namespace mxconform::device {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using u8 = std::uint8_t;

class DeviceAdapter : public testing::Test {
 protected:
  void TearDown() override { cpu_device = {}; }

  const mxconform_adapter& load(void (*define)(Library&), std::uint32_t device = 0) {
    library_.emplace(mxconform_request{MXCONFORM_ABI_VERSION, device, ""}, "test", "1");
    return *library_->publish(define);
  }

  template <class F>
  const mxconform_operation& operation_of(F /*function*/) {
    return *load([](Library& lib) { Device(lib).add("operation", F{}); }).operations;
  }

  // The device's form must also be described as the host describes the same callable.
  template <class F>
  void run(F function, const Call& call) {
    const mxconform_operation& operation = operation_of(function);
    EXPECT_EQ(operation.signature, detail::FormOf<F>::signature());
    EXPECT_STREQ(operation.run(operation.context, &call), nullptr);
  }

 private:
  std::optional<Library> library_;
};

void open_device(Library& lib) { const Device gpu(lib); }

TEST_F(DeviceAdapter, IsUnavailableWithoutADevice) {
  cpu_device.count = 0;
  EXPECT_THAT(load(open_device).unavailable, HasSubstr("cudaGetDeviceCount: no device"));
}

TEST_F(DeviceAdapter, SelectsTheDeviceThatTheRunNames) {
  cpu_device.count = 3;
  EXPECT_EQ(load(open_device, 2).device_count, 3);
  EXPECT_EQ(cpu_device.selected, 2);
  EXPECT_THAT(load(open_device, 3).unavailable, HasSubstr("no device 3; this machine has 3"));
}

TEST_F(DeviceAdapter, AFaultBecomesTheMessageOfTheCall) {
  const mxconform_operation& operation = operation_of([](float) -> u8 { return 0; });
  cpu_device.fault = cudaErrorIllegalAddress;
  std::vector<float> values(1);
  std::vector<u8> codes(1);
  const Call call = call_with(1, {column_in(values)}, {column_in(codes)});
  EXPECT_THAT(operation.run(operation.context, &call), HasSubstr("illegal address"));
  mxconform_sweep sweep{};
  EXPECT_THAT(operation.sweep(operation.context, &sweep), HasSubstr("illegal address"));
}

TEST_F(DeviceAdapter, OnlyDeterministicConversionsOfFloatsSweep) {
  EXPECT_NE(operation_of([](float, u8) -> u8 { return 0; }).sweep, nullptr);
  EXPECT_EQ(operation_of([](float, std::uint32_t) -> u8 { return 0; }).sweep, nullptr);
  EXPECT_EQ(operation_of([](double) -> u8 { return 0; }).sweep, nullptr);
}

TEST_F(DeviceAdapter, ACallHasOneScaleAndARandomWordForEachValue) {
  std::vector<float> values{1, 2, 3};
  std::vector<u8> scale{10};
  std::vector<std::uint32_t> random{100, 0, 200};
  std::vector<u8> codes(3);
  run([](float x, u8 s, std::uint32_t word) -> u8 { return static_cast<int>(x) + s + word; },
      call_with(3, {column_in(values), column_in(scale), column_in(random)}, {column_in(codes)}));
  EXPECT_THAT(codes, ElementsAre(111, 12, 213));
}

TEST_F(DeviceAdapter, LanesShareTheFirstRandomWordAndStopAtTheEnd) {
  const mxconform_operation& operation = operation_of([](Lanes<float, 2> x, std::uint32_t word) {
    return Lanes<u8, 2>{{static_cast<u8>(x[0] + word), static_cast<u8>(x[1] + word)}};
  });
  EXPECT_STREQ(operation.signature, "value f32,u32 -> u8");
  std::vector<float> values{1, 2, 3};
  std::vector<std::uint32_t> random{10, 20, 30};
  std::vector<u8> codes(4, 99);
  const Call call = call_with(3, {column_in(values), column_in(random)}, {matrix_in(codes, 3, 1)});
  EXPECT_STREQ(operation.run(operation.context, &call), nullptr);
  EXPECT_THAT(codes, ElementsAre(11, 12, 33, 99));
}

TEST_F(DeviceAdapter, EachThreadOfABlockFormGetsItsOwnRows) {
  std::vector<float> values(64);
  std::iota(values.begin(), values.end(), 0);
  std::vector<u8> scales(2);
  std::vector<u8> codes(64);
  std::vector<float> results(2);
  const mxconform_tensor blocks = matrix_in(codes, 2, 32);

  run(
      [](const float* x, u8* out) -> u8 {
        out[31] = static_cast<u8>(x[31]);
        return static_cast<u8>(x[1]);
      },
      call_with(32, {matrix_in(values, 2, 32)}, {column_in(scales), blocks}));
  EXPECT_THAT(scales, ElementsAre(1, 33));
  EXPECT_EQ(codes[63], 63);

  run([](u8 scale, const u8* in, float* out) { out[0] = scale + in[31]; },
      call_with(32, {column_in(scales), blocks}, {matrix_in(values, 2, 32)}));
  EXPECT_EQ(values[32], 33 + 63);

  std::vector<u8> other_scales{2, 3};
  std::vector<float> c{0.5, 0.25};
  run([](u8 s, const u8* a, u8 t, const u8* b, float z) { return s * a[31] + t * b[31] + z; },
      call_with(32, {column_in(scales), blocks, column_in(other_scales), blocks, column_in(c)},
                {column_in(results)}));
  EXPECT_THAT(results, ElementsAre(3 * 31 + 0.5, 36 * 63 + 0.25));
}

TEST(Mirror, KeepsAlignmentAndBringsStrayWritesBack) {
  std::vector<u8> in(7, 1);
  std::vector<u8> out(8, 2);
  Call call = call_with(1, {matrix_in(in, 1, 1)}, {matrix_in(out, 1, 1)});
  call.outputs[0].data = &out[3];
  mirror(call, [&](const Call& mirrored) {
    u8* data = output<u8>(mirrored, 0).data();
    EXPECT_NE(data, &out[3]);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 256,
              reinterpret_cast<std::uintptr_t>(&out[3]) % 256);
    data[-1] = data[4] = 9;
    static_cast<u8*>(mirrored.inputs[0].data)[6] = 8;
  });
  EXPECT_THAT(out, ElementsAre(2, 2, 9, 2, 2, 2, 2, 9));
  EXPECT_EQ(in[6], 8);
}

}  // namespace
}  // namespace mxconform::device
