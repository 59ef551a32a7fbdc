#include "spec/layout.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "spec/operation.hpp"

namespace mxconform {
namespace {

// The codes 0, 1, ... 15, 15, 14, ... 0.
std::string packed_check_vector(Packing packing) {
  std::vector<unsigned> bytes(packed_bytes(packing, 32));
  for (unsigned i = 0; i < 32; ++i)
    bytes[bit_offset(packing, i) / 8] |= (i < 16 ? i : 31 - i) << bit_offset(packing, i) % 8;
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

TEST(Packing, LowFirstIsTheSafetensorsOrder) {
  EXPECT_EQ(packed_check_vector(Packing::kLowFirst), "1032547698badcfeefcdab8967452301");
}

TEST(Packing, HighFirstSwapsEachByte) {
  EXPECT_EQ(packed_check_vector(Packing::kHighFirst), "0123456789abcdeffedcba9876543210");
}

TEST(Packing, SplitIsTheGgufOrder) {
  EXPECT_EQ(packed_check_vector(Packing::kSplit), "f0e1d2c3b4a5968778695a4b3c2d1e0f");
}

TEST(Packing, GgufSplitsEachNvfp4BlockByItself) {
  const Packing packing = parse_operation("dequantize/nvfp4/f32:pack=split").a.layout.packing;
  EXPECT_EQ(packed_check_vector(packing), "8091a2b3c4d5e6f77f6e5d4c3b2a1908");
  EXPECT_EQ(packed_bytes(packing, 17), 16U);
}

TEST(Packing, OddLengthsRoundUp) {
  EXPECT_EQ(packed_bytes(Packing::kLowFirst, 3), 2U);
  EXPECT_EQ(packed_bytes(Packing::kDense, 5), 4U);
  EXPECT_EQ(packed_bytes(Packing::kSplit, 33), 32U);
}

TEST(ScaleLayout, TilesLieWhereTheVendorsPutThem) {
  const ScaleTable table{200, 9};
  EXPECT_EQ(scale_offset(ScaleLayout::kCublas, table, 1, 0), 16U);
  EXPECT_EQ(scale_offset(ScaleLayout::kCublas, table, 32, 1), 5U);
  EXPECT_EQ(scale_offset(ScaleLayout::kCublas, table, 128, 4), 4 * 512U);
  EXPECT_EQ(scale_offset(ScaleLayout::kAiter, {33, 1}, 32, 0), 256U);
  EXPECT_EQ(scale_offset(ScaleLayout::kAiter, table, 16, 4), 3U);
  EXPECT_EQ(scale_offset(ScaleLayout::kZz, table, 17, 3), 6 * 32 + 3U);
}

TEST(ScaleLayout, EachFillsItsPaddedTableExactlyOnce) {
  for (const ScaleLayout layout : {ScaleLayout::kLinear, ScaleLayout::kCublas, ScaleLayout::kAiter,
                                   ScaleLayout::kAiter256, ScaleLayout::kZz, ScaleLayout::kNn}) {
    const ScaleTable table = padded(layout, {129, 9});
    std::set<std::size_t> offsets;
    for (std::size_t i = 0; i < table.rows * table.blocks; ++i)
      offsets.insert(scale_offset(layout, {129, 9}, i / table.blocks, i % table.blocks));
    EXPECT_EQ(offsets.size(), table.rows * table.blocks) << name_of(layout);
    EXPECT_EQ(*offsets.rbegin(), offsets.size() - 1) << name_of(layout);
  }
}

}  // namespace
}  // namespace mxconform
