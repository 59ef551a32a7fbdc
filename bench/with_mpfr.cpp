// Works out expected results with MPFR, and prints the CPU seconds: with_mpfr WORK COUNT.
#include <mpfr.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <random>
#include <string>

#include "converters.hpp"

namespace {

// Float32 inputs, evenly spread over all bit patterns, to E4M3's precision and range.
void encode(std::uint64_t count) {
  mpfr_set_emin(-8);
  mpfr_set_emax(9);
  mpfr_t rounded;
  mpfr_init2(rounded, 4);
  const auto stride = static_cast<std::uint32_t>((std::uint64_t{1} << 32) / count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const int direction = mpfr_set_flt(rounded, std::bit_cast<float>(i * stride), MPFR_RNDN);
    mpfr_subnormalize(rounded, direction, MPFR_RNDN);
    mpfr_get_flt(rounded, MPFR_RNDN);
  }
  mpfr_clear(rounded);
}

// Exact sums of 32 products of finite E4M3 elements, with no error bound.
void dot(std::uint64_t count) {
  constexpr int kFiniteCodes = 0x7f;
  std::array<mpfr_t, kFiniteCodes> values{};
  for (int code = 0; code < kFiniteCodes; ++code) {
    mpfr_init2(values[code], 64);
    mpfr_set_flt(values[code], bench::from_e4m3(code), MPFR_RNDN);
  }
  mpfr_t sum;
  mpfr_init2(sum, 64);
  std::minstd_rand random(count);
  for (std::uint64_t row = 0; row < count; ++row) {
    mpfr_set_zero(sum, 1);
    for (int k = 0; k < 32; ++k) {
      const std::uint32_t word = random();
      mpfr_fma(sum, values[word % kFiniteCodes], values[(word >> 8) % kFiniteCodes], sum,
               MPFR_RNDN);
    }
    mpfr_get_flt(sum, MPFR_RNDN);
  }
  mpfr_clear(sum);
  for (mpfr_t& value : values) mpfr_clear(value);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string work = argc == 3 ? argv[1] : "";
  if (work != "encode" && work != "dot") {
    std::fputs("usage: with_mpfr encode|dot COUNT\n", stderr);
    return 2;
  }
  const std::clock_t start = std::clock();
  (work == "encode" ? encode : dot)(std::stoull(argv[2]));
  std::printf("%f\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}
