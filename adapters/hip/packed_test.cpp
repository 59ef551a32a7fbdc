#include "hip/packed.hpp"

#include <gmock/gmock.h>

namespace mxconform::device::hip {
namespace {

// CDNA4 ISA 7.1.4: item i of six bits lies at bit 6i of the registers taken as one number.
TEST(Packed, Fp6CodesCrossFromOneWordToTheNext) {
  Packed<6, 2> packed{};
  packed.set(0, 0x21);
  packed.set(5, 0x2D);
  EXPECT_THAT(packed.words, testing::ElementsAre(0x40000021, 0xB));
  EXPECT_EQ(packed.code(5), 0x2D);
}

TEST(Packed, SettingACodeLeavesItsNeighboursAlone) {
  Packed<6, 2> packed{{~0U, ~0U}};
  packed.set(5, 0);
  EXPECT_THAT(packed.words, testing::ElementsAre(0x3FFFFFFF, 0xFFFFFFF0));
}

}  // namespace
}  // namespace mxconform::device::hip
