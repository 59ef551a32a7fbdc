#include "spec/operation.hpp"

#include <gmock/gmock.h>

#include "spec/conformance.hpp"

namespace mxconform {
namespace {

using testing::HasSubstr;

std::string refusal_of(std::string_view name) {
  try {
    parse_operation(name);
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Operation, TheDefaultScaleTileMayBeLeftUnsaid) {
  EXPECT_EQ(parse_operation("dequantize/e2m1/f32:scales=own:scale-tile=1x1").sorted_name,
            "dequantize/e2m1/f32:scales=own");
}

TEST(Operation, FieldsAndOptionsAreRead) {
  const Operation operation =
      parse_operation("quantize/bf16/e2m1/rceil:scales=cublas:pack=split:axis=0:as=x2");
  EXPECT_EQ(operation.value, &kBf16);
  EXPECT_EQ(operation.a.element, &kE2m1);
  EXPECT_EQ(operation.rule, ScaleRule::kRceil);
  EXPECT_EQ(operation.a.layout.packing, Packing::kSplit);
  EXPECT_EQ(operation.a.layout.scales, ScaleLayout::kCublas);
  EXPECT_EQ(operation.a.layout.axis, 0);
  EXPECT_EQ(operation.sorted_name,
            "quantize/bf16/e2m1/rceil:as=x2:axis=0:pack=split:scales=cublas");
}

TEST(Operation, AnOptionAtItsDefaultMakesNoOtherOperation) {
  EXPECT_EQ(parse_operation("encode/f32/e4m3/sat:round=ties-to-even").sorted_name,
            "encode/f32/e4m3/sat");
  EXPECT_EQ(parse_operation("pack/e2m1:axis=1:pack=low-first").sorted_name, "pack/e2m1");
  EXPECT_EQ(parse_operation("dot/e2m1/e2m1/f32:a-pack=bytes:b-pack=low-first").sorted_name,
            "dot/e2m1/e2m1/f32:b-pack=low-first");
}

TEST(Operation, ASlipNamesTheNearestWord) {
  EXPECT_THAT(refusal_of("encod/f32/e4m3/sat"), HasSubstr("did you mean 'encode'?"));
  EXPECT_THAT(refusal_of("encode/f32/E4M3/sat"), HasSubstr("did you mean 'e4m3'?"));
  EXPECT_THAT(refusal_of("encode/f32/e4m3/sat:rnd=upward"), HasSubstr("did you mean 'round'?"));
  EXPECT_THAT(refusal_of("dequantize/e2m1/f32:scales=cublass"),
              HasSubstr("did you mean 'cublas'?"));
  EXPECT_THAT(refusal_of("encode/f32/e4m3"), HasSubstr("write it like encode/f32/e4m3/sat"));
}

TEST(Operation, TheImpossibleIsRefusedByName) {
  for (const char* name :
       {"encode/f32/e2m1/ovf", "quantize/f32/e4m3/floor:pack=dense", "pack/e4m3",
        "quantize/f64/e4m3/floor", "quantize/f32/nvfp4/floor",
        "quantize/f32/e4m3/floor:round=stochastic", "encode/f32/e4m3/sat:round=nearest",
        "encode/f32/e4m3/sat:as=a:as=b", "encode/f32/e4m3/sat:round=stochastic:random-bits=33",
        "dequantize/e2m1/f32:scales=none", "decode/e4m3/f32:", ":", ""}) {
    EXPECT_THAT(refusal_of(name), HasSubstr(std::string("operation '") + name + "': "));
  }
}

TEST(Operation, Nvfp4IsANameForOneBlockAndScaleType) {
  EXPECT_EQ(parse_operation("dequantize/nvfp4/f32").a.block,
            parse_operation("dequantize/e2m1/f32:block=16:scale-type=ue4m3").a.block);
  EXPECT_THAT(refusal_of("dequantize/nvfp4/f32:block=32"),
              HasSubstr("write e2m1 to choose others"));
}

TEST(Operation, AnOperandsOwnBlockGoesBeforeThatOfBoth) {
  const Operation operation = parse_operation("gemm/e4m3/e4m3/f32:block=128:b-block=64x32");
  EXPECT_EQ(std::pair(operation.a.block->rows, operation.a.block->length), std::pair(1UL, 128UL));
  EXPECT_EQ(std::pair(operation.b.block->rows, operation.b.block->length), std::pair(64UL, 32UL));
  EXPECT_EQ(parse_operation("gemm/e4m3/e4m3/f32:block=64:b-block=32").sorted_name,
            "gemm/e4m3/e4m3/f32:b-block=32:block=64");
  EXPECT_EQ(parse_operation("dequantize/e4m3/f32:block=32:scale-type=ue8m0").sorted_name,
            "dequantize/e4m3/f32");
}

TEST(Operation, AnOptionThatTheKindLacksIsNotTakenForASlip) {
  for (const char* name : {"encode/f32/e4m3/sat:block=16", "pack/e2m1:block=16",
                           "quantize/f32/e4m3/floor:a-block=16", "dequantize/e4m3/f32:scale=f32"})
    EXPECT_THAT(refusal_of(name), testing::AllOf(HasSubstr("has no option"),
                                                 testing::Not(HasSubstr("did you mean"))));
}

TEST(Operation, ABlockOrScaleBeyondTheLimitsIsRefused) {
  for (const char* block : {"0", "12", "2048", "512x512", "2x3x8", "x8", "8x", "rows", "-8"})
    EXPECT_THAT(refusal_of(std::string("dequantize/e4m3/f32:block=") + block),
                HasSubstr("block is row, tensor"))
        << block;
  EXPECT_THAT(refusal_of("dequantize/e4m3/f32:scale-type=e4m3"), HasSubstr("a scale has none"));
  EXPECT_THAT(refusal_of("dequantize/ue5m3/f32"), HasSubstr("an element has a sign"));
  EXPECT_THAT(refusal_of("quantize/f32/e4m3/floor:scale-type=ue5m3"), HasSubstr("nearest or any"));
  EXPECT_THAT(refusal_of("dequantize/e4m3/f32:scale-type=f32:scales=cublas"),
              HasSubstr("scales=own"));
}

TEST(Conformance, OnlyBlocksOf32UnderE8m0CountTowardAnMxFormat) {
  const auto counts = [](const char* name) {
    const Operation operation = parse_operation(name);
    return is_mx(operation) || concerns(operation, kBlockFormats[0]);
  };
  EXPECT_TRUE(counts("quantize/f32/e4m3/v1.1:block=32"));
  EXPECT_TRUE(counts("dot/bf16/e4m3/f32"));
  for (const char* name :
       {"quantize/f32/e4m3/floor:block=16", "dequantize/e4m3/f32:block=2x32",
        "dequantize/e4m3/f32:scale-type=f32", "dot/e4m3/e4m3/f32:b-block=128", "dot/e4m3/e3m4/f32"})
    EXPECT_FALSE(counts(name)) << name;
}

TEST(Conformance, OnlyWhatTheSpecificationsNameIsBound) {
  EXPECT_TRUE(is_bound_by_specification(parse_operation("encode/bf16/e5m2/ovf")));
  for (const char* name : {"encode/f64/e4m3/sat", "encode/f32/e4m3/sat:round=upward",
                           "encode/f32/e4m3fnuz/sat", "dequantize/nvfp4/f32", "affine/f32/int8"}) {
    EXPECT_FALSE(is_bound_by_specification(parse_operation(name))) << name;
  }
}

}  // namespace
}  // namespace mxconform
