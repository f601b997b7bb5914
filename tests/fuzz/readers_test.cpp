#include "fuzz/readers.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "base/bytes.h"
#include "base/random.h"

namespace flitlab::fuzz {
namespace {

/// Changes, drops and repeats a few stretches, with the file's own bytes for the most part.
Bytes mutated(Bytes bytes, Random& random) {
  for (std::uint64_t left = random.below(4); left != 0 && !bytes.empty(); --left) {
    const auto at = static_cast<std::ptrdiff_t>(random.below(bytes.size()));
    const auto size = std::min(static_cast<std::ptrdiff_t>(1 + random.below(40)), std::ssize(bytes) - at);
    const Bytes stretch(bytes.begin() + at, bytes.begin() + at + size);
    switch (random.below(4)) {
      case 0: bytes.erase(bytes.begin() + at, bytes.begin() + at + size); break;
      case 1: bytes.insert(bytes.begin() + at, stretch.begin(), stretch.end()); break;
      case 2: bytes[random.below(bytes.size())] = stretch.front(); break;
      default: bytes[random.below(bytes.size())] = static_cast<std::uint8_t>(random.next()); break;
    }
  }
  bytes.push_back(static_cast<std::uint8_t>(random.next()));
  return bytes;
}

/// Every seed must reach the records behind the parser, or the check has checked little.
void hold_on_seeds(const char* folder, std::size_t (*check)(Input)) {
  const std::filesystem::directory_iterator found{std::filesystem::path{FLITLAB_SOURCE_DIR} / "fuzz/seeds" /
                                                  folder};
  const std::set<std::filesystem::path> seeds(begin(found), end(found));
  ASSERT_FALSE(seeds.empty());
  for (const std::filesystem::path& seed : seeds) {
    std::ifstream file{seed, std::ios::binary};
    const Bytes bytes{std::istreambuf_iterator<char>{file}, {}};
    Random random{8};
    std::size_t records = 0;
    for (int round = 0; round < 100; ++round) records += check(mutated(bytes, random));
    EXPECT_GE(records, 10U) << seed;
  }
}

TEST(Fuzz, HexHoldsOnSeededInput) { hold_on_seeds("hex", check_hex); }
TEST(Fuzz, DumpsHoldOnSeededInput) { hold_on_seeds("dump", check_dump); }
TEST(Fuzz, MemoryFilesHoldOnSeededInput) { hold_on_seeds("readmem", check_readmem); }
TEST(Fuzz, AnalyserExportsHoldOnSeededInput) { hold_on_seeds("analyser", check_analyser); }
TEST(Fuzz, StreamsHoldOnSeededInput) { hold_on_seeds("stream", check_stream); }
TEST(Fuzz, CapturesHoldOnSeededInput) { hold_on_seeds("capture", check_capture); }
TEST(Fuzz, KernelLogsHoldOnSeededInput) { hold_on_seeds("aer", check_aer); }
TEST(Fuzz, ConfigurationDumpsHoldOnSeededInput) { hold_on_seeds("lspci", check_lspci); }
TEST(Fuzz, RecordsHoldOnSeededInput) { hold_on_seeds("record", check_record); }

}  // namespace
}  // namespace flitlab::fuzz
