#include "wire/ordered_set.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/vectors.h"

namespace flitlab::wire {
namespace {

using testing::to_hex;
using Kind = TrainingSet::Kind;
using Behavior = TrainingSet::Behavior;

TrainingSet answer() {
  return {.link = 0,
          .lane = 0,
          .n_fts = 0x80,
          .top_rate = Rate::k32,
          .behavior = Behavior::kModifiedTs,
          .modified = ModifiedFields{.usage = ModifiedFields::Usage::kAlternateProtocol,
                                     .status = ModifiedFields::Status::kSupported,
                                     .common_clock = true,
                                     .vendor = kCxlVendorId,
                                     .flex = flex::kIo | flex::kCache | flex::kMld | flex::kPbr}};
}

TEST(ModifiedTs, IsLaidOutLittleEndianWithItsParityLast) {
  EXPECT_EQ(to_hex(encode(answer(), Coding::k8b10b)), "bc0000803ec04a4a1201981e0a010464");
  EXPECT_EQ(describe(decoded_fields(answer())),
            "max=32 usage=alternate status=supported common_clock vendor=1E98h flex=io+cache+mld+pbr");
}

TEST(ModifiedTs, AnyOneBitErrorInSymbols4To15IsCaught) {
  for (unsigned bit = 4 * 8; bit < 16 * 8; ++bit) {
    OrderedSet symbols = encode(answer(), Coding::k8b10b);
    symbols[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    EXPECT_FALSE(decode_training_set(symbols, Coding::k8b10b)) << bit;
  }
}

TEST(ModifiedTs, MatchesTheSharedVectors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  const auto& vectors = file.at("vectors").at("modified_ts");
  ASSERT_FALSE(vectors.empty());
  for (const auto& vector : vectors) {
    SCOPED_TRACE(vector.at("name").get<std::string>());
    OrderedSet symbols{};
    std::ranges::copy(testing::from_hex(vector.at("symbols").get<std::string>()), symbols.begin());
    const auto set = decode_training_set(symbols, Coding::k8b10b);
    ASSERT_TRUE(set && set->modified && set->modified->flex_bus());
    EXPECT_EQ(set->ts1() ? "TS1" : "TS2", vector.at("kind"));
    EXPECT_EQ(set->link, vector.at("link"));
    EXPECT_EQ(set->lane, vector.at("lane"));
    EXPECT_EQ(set->n_fts, vector.at("n_fts"));
    EXPECT_EQ(set->flit_mode, (testing::number(vector.at("rate_id")) & 1U) != 0);
    EXPECT_EQ(set->top_rate, (testing::number(vector.at("rate_id")) & 0x3EU) == 0x2E ? Rate::k64 : Rate::k32);
    EXPECT_EQ(static_cast<int>(set->modified->status), vector.at("status"));
    EXPECT_EQ(set->modified->common_clock, vector.at("common_clock") == 1);
    std::vector<std::string> names;
    for (const flex::Bit& bit : flex::kBits) {
      if ((set->modified->flex & bit.mask) != 0) names.emplace_back(bit.name);
    }
    EXPECT_EQ(names, vector.at("flex").get<std::vector<std::string>>());
    EXPECT_EQ(encode(*set, Coding::k8b10b), symbols);
  }
}

TEST(TrainingSet, HasTheLayoutOfItsCoding) {
  const TrainingSet polling{.n_fts = 0x80, .top_rate = Rate::k32, .behavior = Behavior::kModifiedTs};
  const TrainingSet equalizing{.link = 0, .lane = 5, .top_rate = Rate::k16, .phase = 1};
  const TrainingSet changing{.kind = Kind::kTs2,
                             .link = 0,
                             .lane = 5,
                             .flit_mode = true,
                             .top_rate = Rate::k64,
                             .speed_change = true};
  struct Row {
    TrainingSet set;
    Coding coding;
    std::string_view hex;
  };
  const std::vector<Row> rows{
      {polling, Coding::k8b10b, "bcf7f7803ec04a4a4a4a4a4a4a4a4a4a"},
      {equalizing, Coding::k128b130b, "1e0005001e00010000804a4a4a4a4a4a"},
      {changing, Coding::k128b130b, "2d000500af0000454545454545454545"},
      {changing, Coding::k1b1b, "3900050000ae00923900050000ae0092"},
  };
  for (const auto& row : rows) {
    EXPECT_EQ(to_hex(encode(row.set, row.coding)), row.hex);
    EXPECT_TRUE(decode_training_set(encode(row.set, row.coding), row.coding) == row.set) << row.hex;
  }
}

TEST(TrainingSet, With1b1bEitherHalfWillDo) {
  OrderedSet symbols = encode({.link = 0, .lane = 5}, Coding::k1b1b);
  symbols[2] ^= 1U;
  EXPECT_EQ(decode_training_set(symbols, Coding::k1b1b).value().lane, 5);
  symbols[12] ^= 1U;
  EXPECT_FALSE(decode_training_set(symbols, Coding::k1b1b));
}

TEST(OrderedSet, TheFixedOnesFollowTheRate) {
  EXPECT_EQ(to_hex(electrical_idle_exit_set(Rate::k8)), "00ff00ff00ff00ff00ff00ff00ff00ff");
  EXPECT_EQ(to_hex(electrical_idle_exit_set(Rate::k32)), "00000000ffffffff00000000ffffffff");
  EXPECT_EQ(to_hex(start_of_data_set(Rate::k32)), "e1878787878787878787878787878787");
  EXPECT_EQ(to_hex(electrical_idle_set(Coding::k1b1b)), "0ff00ff00ff00ff00ff00ff00ff00ff0");
}

}  // namespace
}  // namespace flitlab::wire
