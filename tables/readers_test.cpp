// Fuzzes the readers, and the judges behind them.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "oracle/notation.hpp"
#include "suites/core/random.hpp"
#include "suites/plan.hpp"
#include "tables/coverage.hpp"
#include "tables/row_source.hpp"
#include "tables/vectors.hpp"

namespace mxconform {
namespace {

constexpr int kTrials = 1500;
constexpr std::uint64_t kRows = 6;

const std::vector<std::string> kScraps{",",
                                       ";",
                                       "\t",
                                       " ",
                                       "\n",
                                       "\r",
                                       "\"",
                                       "_",
                                       "0x",
                                       "x",
                                       "Z",
                                       "//",
                                       "#",
                                       "/*",
                                       "*/",
                                       "\n@",
                                       "8'h",
                                       "0'b",
                                       "'",
                                       "(",
                                       ")",
                                       "[",
                                       "-1",
                                       "'|V0'",
                                       "'<U9'",
                                       "ff",
                                       "00",
                                       "7f",
                                       "True",
                                       ">",
                                       "\xff",
                                       {'\0'},
                                       "\xEF\xBB\xBF",
                                       "99999999999999999999"};

class MemoryFile {
 public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string holding(const std::string& bytes) const {
    EXPECT_EQ(ftruncate(descriptor_, 0), 0);
    EXPECT_EQ(pwrite(descriptor_, bytes.data(), bytes.size(), 0), std::ssize(bytes));
    return "/proc/self/fd/" + std::to_string(descriptor_);
  }

 private:
  int descriptor_ = memfd_create("table", 0);
};

// The vectors, with their expected results named as outputs.
std::string valid_table(const std::string& operation, SheetFormat format) {
  char* data = nullptr;
  std::size_t size = 0;
  std::FILE* file = open_memstream(&data, &size);
  write_vectors({.operation = operation, .count = kRows, .format = format}, [&] { return file; });
  std::fclose(file);
  std::string table(data, size);
  std::free(data);
  for (const auto& [from, to] :
       {std::pair<std::string, std::string>("expected_scale", "scale"), {"expected", "output"}}) {
    if (const std::size_t place = table.find(from); place != std::string::npos)
      table.replace(place, from.size(), to + std::string(from.size() - to.size(), ' '));
  }
  return table;
}

std::string damaged(std::string table, Random& random) {
  for (std::uint64_t changes = 1 + random.below(3); changes > 0 && !table.empty(); --changes) {
    const std::size_t place = random.below(table.size());
    const std::string& scrap = kScraps[random.below(kScraps.size())];
    const std::uint64_t way = random.below(8);
    if (way == 0) table.resize(place);
    if (way == 1) table.erase(place, random.below(20));
    if (way == 2) table.insert(place, scrap);
    if (way == 3) table[place] = static_cast<char>(random.next());
    if (way > 3) table.replace(place, scrap.size(), scrap);
  }
  return table;
}

// With no plan, which would cost far more than these few rows.
Tally judged(const Operation& operation, const std::string& path) {
  Rows rows = suite_of(operation).rows(operation);
  std::vector<ColumnName> names;
  names.reserve(rows.columns.size());
  for (const Column& column : rows.columns) {
    names.push_back({std::string(column.name), !column.if_absent,
                     column.width * digits_of(*column.format), column.elements_each != 0});
  }
  const auto source = open_rows(path, names, {});
  const auto coverage = coverage_of(rows);
  Tally tally;
  const auto judge = suite_of(operation).row_judge(operation, tally);
  while (source->read(rows)) {
    for (const Column& column : rows.columns) {
      EXPECT_EQ(column.items.size(), rows.count * column.width);
      for (const Bits item : column.items) EXPECT_LE(item, column.format->last_code());
    }
    coverage->tick(rows);
    judge.judge(rows);
    tally.checked += rows.undefined_lines.size();
  }
  return tally;
}

TEST(Readers, ADamagedTableIsJudgedOrRefusedByItsName) {
  const MemoryFile file;
  for (const std::string name :
       {"encode/f16/e4m3/sat", "scaled-encode/bf16/e2m1/sat:scale=f32", "unpack/e3m2",
        "dequantize/nvfp4/f16:tensor-scale=f32", "affine/bf16/uint8", "dot/e2m1/e2m1/f32"}) {
    const Operation operation = parse_operation(name);
    for (const SheetFormat format : {SheetFormat::kCsv, SheetFormat::kMemh, SheetFormat::kNpy}) {
      const std::string valid = valid_table(name, format);
      const Tally whole = judged(operation, file.holding(valid));
      ASSERT_EQ(whole.checked + whole.not_judged(), kRows);
      ASSERT_EQ(whole.wrong, 0U);
      int refused = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        Random random(1, name, trial);
        const std::string path = file.holding(damaged(valid, random));
        try {
          EXPECT_GT(judged(operation, path).checked, 0U);
        } catch (const BadRow&) {
          ++refused;
        } catch (const InputError& error) {
          ++refused;
          EXPECT_TRUE(std::string_view(error.what()).starts_with(path)) << error.what();
        }
      }
      EXPECT_GT(refused, kTrials / 10);
      EXPECT_LT(refused, kTrials);
    }
  }
}

}  // namespace
}  // namespace mxconform
