#include "device/tile.hpp"

#include <algorithm>
#include <optional>

#include "device/types.hpp"

namespace mxconform::device {
namespace {

constexpr std::uint32_t kUnitScale = 127;
constexpr std::uint32_t kNanScales = 0xFFFFFFFF;

using Codes = View<const std::uint8_t>;

std::size_t pieces(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

std::vector<Place> tabulate(const LaneMap& map, unsigned rows, unsigned columns) {
  std::vector<Place> places;
  places.reserve(std::size_t{rows} * columns);
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned column = 0; column < columns; ++column) places.push_back(map(row, column));
  }
  return places;
}

// The registers of one side, [band][step][lane][word].
class SideImage {
 public:
  SideImage(const Tile& tile, const Side& side, std::size_t rows, std::size_t steps)
      : tile_(tile),
        side_(side),
        steps_(steps),
        padded_rows_(pieces(rows, side.rows) * side.rows),
        words_(padded_rows_ / side.rows * steps * tile.lanes * (side.words + 1)) {}

  void put_elements(const Codes& codes, std::size_t length) {
    const std::vector<Place> places = tabulate(side_.element, side_.rows, tile_.depth);
    for (std::size_t row = 0; row < codes.rows(); ++row) {
      const Place* in_row = &places[row % side_.rows * tile_.depth];
      for (std::size_t step = 0; step < steps_; ++step) {
        std::uint32_t* first_lane = lanes(row, step);
        const std::size_t start = step * tile_.depth;
        for (std::size_t k = 0; k < std::min<std::size_t>(tile_.depth, length - start); ++k) {
          std::uint32_t* word = first_lane + in_row[k].lane * (side_.words + 1) + in_row[k].at / 32;
          // An FP6 code may cross into the next word.
          const std::uint64_t bits = std::uint64_t{codes(row, start + k)} << (in_row[k].at % 32);
          word[0] |= static_cast<std::uint32_t>(bits);
          word[1] |= static_cast<std::uint32_t>(bits >> 32);
        }
      }
    }
  }

  void put_scales(const Codes& scales) {
    for (std::size_t i = side_.words; i < words_.size(); i += side_.words + 1) {
      words_[i] = kNanScales;
    }
    const unsigned blocks = tile_.depth / kBlockSize;
    const std::vector<Place> places = tabulate(side_.scale, side_.rows, blocks);
    for (std::size_t row = 0; row < padded_rows_; ++row) {
      for (std::size_t block = 0; block < steps_ * blocks; ++block) {
        const bool real = row < scales.rows() && block < scales.columns();
        const std::uint32_t code = real ? scales(row, block) : kUnitScale;
        const Place place = places[row % side_.rows * blocks + block % blocks];
        std::uint32_t& word =
            lanes(row, block / blocks)[place.lane * (side_.words + 1) + side_.words];
        word = (word & ~(0xFFU << place.at)) | code << place.at;
      }
    }
  }

  std::vector<std::uint32_t> take() { return std::move(words_); }

 private:
  std::uint32_t* lanes(std::size_t row, std::size_t step) {
    return &words_[(row / side_.rows * steps_ + step) * tile_.lanes * (side_.words + 1)];
  }

  const Tile& tile_;
  const Side& side_;
  std::size_t steps_;
  std::size_t padded_rows_;
  std::vector<std::uint32_t> words_;
};

// Consumes the side's inputs: its scales, if it has any, then its codes.
std::vector<std::uint32_t> pack_side(const Tile& tile, const Side& side, const Call& call,
                                     std::size_t& next_input) {
  std::optional<Codes> scales;
  if (side.scale) scales.emplace(input<std::uint8_t>(call, next_input++));
  const Codes codes = input<std::uint8_t>(call, next_input++);
  SideImage image(tile, side, codes.rows(), pieces(call.length, tile.depth));
  image.put_elements(codes, call.length);
  if (scales) image.put_scales(*scales);
  return image.take();
}

// Dot products are the diagonal of a GEMM, so they need only the tiles that lie on it.
std::vector<Bands> tiles_for(const Tile& tile, Product product, const View<float>& results) {
  std::vector<Bands> tiles;
  if (product == Product::kDot) {
    for (std::uint32_t b = 0; b < pieces(results.rows(), tile.b.rows); ++b) {
      tiles.push_back({b * tile.b.rows / tile.a.rows, b});
    }
    return tiles;
  }
  for (std::uint32_t a = 0; a < pieces(results.rows(), tile.a.rows); ++a) {
    for (std::uint32_t b = 0; b < pieces(results.columns(), tile.b.rows); ++b) {
      tiles.push_back({a, b});
    }
  }
  return tiles;
}

// Calls visit(row, column, index in Registers::results) for each of the call's results.
template <class Visit>
void for_each_result(const Tile& tile, Product product, const View<float>& results, Visit visit) {
  const std::vector<Place> places = tabulate(tile.result, tile.a.rows, tile.b.rows);
  const std::size_t b_bands = pieces(results.columns(), tile.b.rows);
  for (std::size_t row = 0; row < results.rows(); ++row) {
    for (std::size_t column = 0; column < results.columns(); ++column) {
      const bool dot = product == Product::kDot;
      const std::size_t b_row = dot ? row : column;
      const std::size_t index = (dot ? 0 : row / tile.a.rows * b_bands) + b_row / tile.b.rows;
      const Place place = places[row % tile.a.rows * tile.b.rows + b_row % tile.b.rows];
      visit(row, column, (index * tile.lanes + place.lane) * tile.results_per_lane() + place.at);
    }
  }
}

}  // namespace

Registers pack(const Tile& tile, Product product, const Call& call) {
  const View<float> results = output<float>(call, 0);
  Registers registers{};
  registers.steps = pieces(call.length, tile.depth);
  std::size_t next_input = 0;
  registers.a = pack_side(tile, tile.a, call, next_input);
  registers.b = pack_side(tile, tile.b, call, next_input);
  registers.tiles = tiles_for(tile, product, results);
  registers.results.resize(registers.tiles.size() * tile.a.rows * tile.b.rows);
  if (next_input < call.input_count) {
    const View<const float> c = input<float>(call, next_input);
    for_each_result(tile, product, results, [&](std::size_t row, std::size_t column, auto index) {
      registers.results[index] = c(row, column);
    });
  }
  return registers;
}

void unpack(const Tile& tile, Product product, const Registers& registers, const Call& call) {
  const View<float> results = output<float>(call, 0);
  for_each_result(tile, product, results, [&](std::size_t row, std::size_t column, auto index) {
    results(row, column) = registers.results[index];
  });
}

}  // namespace mxconform::device
