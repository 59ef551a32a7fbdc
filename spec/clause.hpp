// What the specifications require and what they leave open, in our own words.
#pragma once

#include <string_view>

namespace mxconform {

inline constexpr std::string_view kSpecificationRevision = "MX 1.0, OFP8 1.0";

// The first two fail a case; the others warn. Only a "must" makes a format nonconformant.
enum class Level { kMust, kDeclaration, kShould, kConvention };

constexpr bool fails(Level level) { return level == Level::kMust || level == Level::kDeclaration; }

// Saved results and baselines match on ids alone. Reword a sentence freely, but never an id.
struct Clause {
  std::string_view id;
  std::string_view number;
  Level level;
  std::string_view requirement;
};

// A point on which several results are legal. What the target chose is recorded.
struct Choice {
  std::string_view id;
  std::string_view number;
  std::string_view topic;
  // Broken by a target that chooses differently for different inputs, if that is not allowed.
  const Clause* one_throughout = nullptr;
};

namespace clause {

inline constexpr Clause kFp8Encoding{
    "fp8-encoding", "OFP8 5.1", Level::kMust,
    "FP8 codes and limits have the values that the format defines."};
inline constexpr Clause kFp6Encoding{
    "fp6-encoding", "MX 5.3.2", Level::kMust,
    "FP6 codes and limits have the values that the format defines."};
inline constexpr Clause kFp4Encoding{
    "fp4-encoding", "MX 5.3.3", Level::kMust,
    "FP4 codes and limits have the values that the format defines."};
inline constexpr Clause kInt8Encoding{"int8-encoding", "MX 5.3.4", Level::kMust,
                                      "An INT8 code is two's complement times 2^-6."};
inline constexpr Clause kE8m0Encoding{"e8m0-encoding", "MX 5.4.1", Level::kMust,
                                      "An E8M0 code is 2^(code - 127), and 255 is NaN."};
inline constexpr Clause kOtherEncoding{"other-encoding", "not MX", Level::kDeclaration,
                                       "Codes and limits have the values that the format defines."};

inline constexpr Clause kFp8Conversion{
    "fp8-conversion", "OFP8 5.2.1", Level::kMust,
    "Round once, then saturate or overflow; keep the sign; NaN gives NaN."};
inline constexpr Clause kFp6Conversion{
    "fp6-conversion", "MX 5.3.2", Level::kMust,
    "Round once, saturate with the sign kept, and underflow to zero."};
inline constexpr Clause kFp4Conversion{
    "fp4-conversion", "MX 5.3.3", Level::kMust,
    "Round once, saturate with the sign kept, and underflow to zero."};
inline constexpr Clause kInt8Conversion{"int8-conversion", "MX 5.3.4", Level::kMust,
                                        "Round once, and saturate with the sign kept."};
inline constexpr Clause kInt8Lowest{"int8-lowest", "MX 5.3.4", Level::kMust,
                                    "Code 0x80 (-2) is either used or left unused, throughout."};
inline constexpr Clause kE8m0Conversion{
    "e8m0-conversion", "MX 5.4.1", Level::kDeclaration,
    "A float in range rounds to a power of two as declared; NaN gives NaN."};
inline constexpr Clause kE8m0Range{
    "e8m0-range", "MX 5.4.1", Level::kDeclaration,
    "A float out of range goes to the nearer end, or to NaN unless it is to saturate; none wraps."};
inline constexpr Clause kOtherConversion{"other-conversion", "not MX", Level::kDeclaration,
                                         "Round once, then saturate or overflow; NaN gives NaN."};
inline constexpr Clause kLowestInteger{"lowest-integer", "not MX", Level::kDeclaration,
                                       "The code of -2 is either used or left unused, throughout."};
inline constexpr Clause kScaledConversion{
    "scaled-conversion", "MX 6.3", Level::kDeclaration,
    "Under a scale other than 1, an element is value / scale, rounded once."};
inline constexpr Clause kSignOfZero{"sign-of-zero", "IEEE 754", Level::kConvention,
                                    "A zero keeps its sign."};
inline constexpr Clause kStochasticFrequency{
    "stochastic-frequency", "rounding", Level::kDeclaration,
    "Each neighbour is chosen in proportion to its nearness."};

inline constexpr Clause kNanScale{"nan-scale", "MX 5.1", Level::kMust,
                                  "A NaN scale makes every value of the block NaN."};
inline constexpr Clause kBlockValue{
    "block-value", "MX 5.1", Level::kMust,
    "A value is exactly scale x element; Inf and NaN elements stay so."};
inline constexpr Clause kHugeValue{
    "huge-value", "MX 5.1", Level::kDeclaration,
    "A value beyond float32 gives NaN, or Inf or the largest result with its sign."};
inline constexpr Clause kBlockRounding{"block-rounding", "MX 6.3", Level::kMust,
                                       "Elements are rounded to nearest, ties to even."};
inline constexpr Clause kFiniteScale{
    "finite-scale", "MX 6.3", Level::kMust,
    "A finite block that is not all zero has a scale that is not NaN."};
inline constexpr Clause kZerosKept{"zeros-kept", "MX 6.3", Level::kDeclaration,
                                   "A block of zeros comes back as zeros, and not as NaN."};
inline constexpr Clause kUsableScale{
    "usable-scale", "MX 6.3", Level::kDeclaration,
    "Whatever the rule, the scale is not so large or so small that it ruins the block."};
inline constexpr Clause kSpecialValues{
    "special-values", "MX 6.3", Level::kDeclaration,
    "In a tiny, Inf or NaN block, Inf stays huge, and a finite value is right or underflows."};
inline constexpr Clause kNanNotHidden{"nan-not-hidden", "MX 6.3", Level::kDeclaration,
                                      "A NaN does not turn into an ordinary number."};
inline constexpr Clause kBlockElements{
    "block-elements", "MX 6.3", Level::kDeclaration,
    "An element is its value divided by the scale that the target chose."};
inline constexpr Clause kDeclaredScale{"declared-scale", "MX 6.3", Level::kDeclaration,
                                       "The scale follows the declared rule."};
inline constexpr Clause kDeclaredClamp{
    "declared-clamp", "MX 6.3", Level::kDeclaration,
    "Under a named rule, a finite value past the largest element is clamped."};
inline constexpr Clause kClamp{"clamp", "MX 6.3", Level::kDeclaration,
                               "A finite value past the largest element is clamped."};
inline constexpr Clause kScaleNearFloor{
    "scale-near-floor", "MX 6.3", Level::kShould,
    "The scale is within one step of 2^(floor(log2 amax) - emax)."};
inline constexpr Clause kScaleNearAmax{
    "scale-near-amax", "not MX", Level::kConvention,
    "The scale is a neighbour of amax / (largest element x tensor scale)."};
inline constexpr Clause kOneFloor{
    "one-floor", "not MX", Level::kDeclaration,
    "A small amax gets its own scale, or else that of one floor throughout."};
inline constexpr Clause kSpecialBlock{
    "special-block", "MX 6.3", Level::kConvention,
    "In a zero, tiny, Inf or NaN block, finite values are quantized as in any other."};
inline constexpr Clause kNanKept{"nan-kept", "MX 6.3", Level::kConvention,
                                 "A NaN stays visible, in the scale or in its element."};
inline constexpr Clause kBlockSymmetry{
    "block-symmetry", "MX 6.3", Level::kConvention,
    "A block's result follows from the magnitudes in that block alone."};
inline constexpr Clause kBlockStatistics{
    "block-statistics", "extra outputs", Level::kDeclaration,
    "amax is the block's largest magnitude, and the reciprocal is 1 / scale."};
inline constexpr Clause kAffine{
    "affine", "not MX", Level::kDeclaration,
    "A code is clamp(round(value x scale + offset)), computed in float32."};

inline constexpr Clause kDot{
    "dot", "MX 6.1", Level::kMust,
    "A dot product is both scales times the sum of the products, but for rounding and range."};
inline constexpr Clause kDotSpecials{
    "dot-specials", "MX 6.1", Level::kMust,
    "Inf and NaN reach a dot product's result; 0 x Inf and Inf - Inf are NaN."};
inline constexpr Clause kLongDot{
    "long-dot", "MX 6.2", Level::kDeclaration,
    "A longer dot product is the sum of its blocks' dot products, and of any addend."};
inline constexpr Clause kDeclaredPrecision{
    "declared-precision", "accumulator", Level::kDeclaration,
    "The error is no more than the declared accumulator can cause, in any order."};
inline constexpr Clause kDefaultPrecision{
    "default-precision", "accumulator", Level::kDeclaration,
    "Unless another is declared, the accumulator keeps 13 fraction bits, in float32's range."};
inline constexpr Clause kResultRounding{
    "result-rounding", "accumulator", Level::kDeclaration,
    "The sum is rounded to the result type as declared, or else to nearest if that has 16 bits."};
inline constexpr Clause kLongSumError{
    "long-sum-error", "typical error", Level::kDeclaration,
    "A long sum is no further off than the weakest accumulator of that precision could put it."};
inline constexpr Clause kTypicalNoise{
    "typical-noise", "typical error", Level::kDeclaration,
    "Dense sums are no noisier than those of the weakest accumulator of that precision."};
inline constexpr Clause kTypicalGain{
    "typical-gain", "typical error", Level::kDeclaration,
    "Dense sums do not grow or shrink together by more than rounding explains."};
inline constexpr Clause kTypicalBias{
    "typical-bias", "typical error", Level::kDeclaration,
    "Dense sums do not lean up or down together by more than rounding explains."};
inline constexpr Clause kOwnModel{
    "own-model", "accumulator", Level::kDeclaration,
    "The result is that of the fused adder that the name spells out."};
inline constexpr Clause kConfirmedModel{
    "confirmed-model", "accumulator", Level::kDeclaration,
    "The result is the declared model's, on inputs where captures confirm that model."};
inline constexpr Clause kUnconfirmedModel{
    "unconfirmed-model", "accumulator", Level::kConvention,
    "The result is the declared model's. No capture covers such inputs: our model may be wrong."};

inline constexpr Clause kLayout{
    "layout", "layout", Level::kDeclaration,
    "Codes and scales lie where the declared layout, strides and row ends put them."};
inline constexpr Clause kZeroPadding{
    "zero-padding", "layout", Level::kDeclaration,
    "The padding of a scale table holds zeros, where the layout's owner asks for them."};
inline constexpr Clause kDefinedOutput{"defined-output", "simulation", Level::kDeclaration,
                                       "Every bit of an output is 0 or 1."};
inline constexpr Clause kStaysInOutput{"stays-in-output", "memory", Level::kDeclaration,
                                       "Nothing is written outside the output."};
inline constexpr Clause kWritesOutput{"writes-output", "memory", Level::kDeclaration,
                                      "Every output is written."};

}  // namespace clause

namespace choice {

inline constexpr Choice kNanCode{"nan-code", "OFP8 5.2.1", "NaN code"};
inline constexpr Choice kNegativeNanCode{"negative-nan-code", "OFP8 5.2.1",
                                         "NaN code when the sign is set"};
inline constexpr Choice kDirectedOverflow{"directed-overflow", "OFP8 5.2.1",
                                          "overflow when rounding toward zero"};
inline constexpr Choice kFromNan{"from-nan", "MX 5.3", "NaN converts to"};
inline constexpr Choice kFromNegativeNan{"from-negative-nan", "MX 5.3",
                                         "NaN with the sign set converts to"};
inline constexpr Choice kInt8Lowest{"int8-lowest", "MX 5.3.4", "-2 and below convert to",
                                    &clause::kInt8Lowest};
inline constexpr Choice kE8m0Tie{"e8m0-tie", "MX 5.4.1", "a tie between powers of two goes"};
inline constexpr Choice kE8m0Zero{"e8m0-zero", "MX 5.4.1", "zero converts to"};
inline constexpr Choice kE8m0Negative{"e8m0-negative", "MX 5.4.1", "a negative value converts to"};
inline constexpr Choice kE8m0Underflow{"e8m0-underflow", "MX 5.4.1",
                                       "a value below 2^-127 converts to"};
inline constexpr Choice kE8m0Overflow{"e8m0-overflow", "MX 5.4.1",
                                      "a value above 2^127 converts to"};
inline constexpr Choice kE8m0Infinity{"e8m0-infinity", "MX 5.4.1", "infinity converts to"};
inline constexpr Choice kLowestInteger{"lowest-integer", "not MX", "-2 and below convert to",
                                       &clause::kLowestInteger};
inline constexpr Choice kUnsignedNegative{"unsigned-negative", "not MX",
                                          "a negative value converts to"};
inline constexpr Choice kAmaxFloor{"amax-floor", "not MX", "scale under a floor on amax",
                                   &clause::kOneFloor};
inline constexpr Choice kInexactValue{"inexact-value", "MX 5.1",
                                      "a value between two results goes"};
inline constexpr Choice kValueOverflow{"value-overflow", "MX 5.1",
                                       "a value above the largest result gives"};
inline constexpr Choice kBeyondFloat32{"beyond-float32", "MX 5.1",
                                       "a value above the largest float32 gives"};
inline constexpr Choice kScaleRule{"scale-rule", "MX 6.3", "scale rule"};
inline constexpr Choice kZeroBlock{"zero-block", "MX 6.3", "scale of a zero block"};
inline constexpr Choice kTinyBlock{"tiny-block", "MX 6.3",
                                   "scale of a block below the smallest scale"};
inline constexpr Choice kInfinityBlock{"infinity-block", "MX 6.3", "scale of a block with Inf"};
inline constexpr Choice kInfinityElement{"infinity-element", "MX 6.3",
                                         "Inf in a block converts to"};
inline constexpr Choice kNanBlock{"nan-block", "MX 6.3", "scale of a block with NaN"};
inline constexpr Choice kScalePadding{"scale-padding", "layout", "padding of the scale table"};
inline constexpr Choice kFloatState{"float-state", "host state", "results change with the host's"};
inline constexpr Choice kAccumulator{"accumulator", "MX 6.1", "accumulator"};
inline constexpr Choice kWorstError{"worst-error", "MX 6.1", "worst error"};

// Results and baselines list these, to tell a choice that is new to them from one that changed.
inline constexpr const Choice* kAll[] = {
    &kNanCode,       &kNegativeNanCode,  &kDirectedOverflow, &kFromNan,       &kFromNegativeNan,
    &kInt8Lowest,    &kE8m0Tie,          &kE8m0Zero,         &kE8m0Negative,  &kE8m0Underflow,
    &kE8m0Overflow,  &kE8m0Infinity,     &kInexactValue,     &kValueOverflow, &kBeyondFloat32,
    &kScaleRule,     &kZeroBlock,        &kTinyBlock,        &kInfinityBlock, &kInfinityElement,
    &kNanBlock,      &kScalePadding,     &kFloatState,       &kAccumulator,   &kWorstError,
    &kLowestInteger, &kUnsignedNegative, &kAmaxFloor};

}  // namespace choice

}  // namespace mxconform
