#include "switch/mem/mrtu.h"

#include <gmock/gmock.h>

#include "wire/mem.h"

namespace flitlab::sw {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Mrd page(std::uint64_t number, std::uint64_t target_base = 0) {
  return {.base = Hpa{number << 12U}, .target_base = target_base};
}

TEST(Mrd, TranslatesByItsOffsetAndEndsWithItsSize) {
  constexpr Mrd kMrd{.base = Hpa{0x1'0000'3000}, .exponent = 13, .target_base = 0x8000};
  EXPECT_EQ(kMrd.translate(Hpa{0x1'0000'4FC0}), Hpa{0x9FC0});
  EXPECT_TRUE(kMrd.covers(Hpa{0x1'0000'4FFF}));
  EXPECT_FALSE(kMrd.covers(Hpa{0x1'0000'5000}) || kMrd.covers(Hpa{0x1'0000'2FFF}));
  EXPECT_FALSE(Mrd{.exponent = 11}.covers(Hpa{0}));
}

TEST(MrdTable, RefusesAnOverlapFromEitherSideAndTakesANeighbour) {
  MrdTable table;
  ASSERT_TRUE(table.set({.base = Hpa{0x4000}, .exponent = 13}));
  EXPECT_EQ(table.set(page(5)).error().cause, "it overlaps the MRD at 0x4000");
  EXPECT_FALSE(table.set({.base = Hpa{0x3000}, .exponent = 13}));
  EXPECT_TRUE(table.set(page(3)) && table.set(page(6)));
  EXPECT_FALSE(table.set({.base = Hpa{0x4000}, .exponent = 14}))
      << "a replacement may not grow into the next";
}

TEST(Tlb, EvictsAnEntryOfTheSetThatWasNotUsedLately) {
  Tlb tlb{2, 3};
  for (const std::uint64_t number : {0U, 2U, 4U, 1U}) tlb.fill(page(number).base, page(number));
  ASSERT_TRUE(tlb.look_up(page(0).base));
  tlb.fill(page(6).base, page(6));
  EXPECT_FALSE(tlb.look_up(page(2).base));
  for (const std::uint64_t number : {0U, 4U, 6U, 1U}) EXPECT_TRUE(tlb.look_up(page(number).base)) << number;
}

TEST(Tlb, OneEntryHoldsAWholeMrdOfAnySize) {
  Tlb tlb{4, 1};
  tlb.fill(Hpa{1U << 30U}, {.base = Hpa{1U << 30U}, .exponent = 30});
  tlb.fill(page(2).base, page(2));
  EXPECT_TRUE(tlb.look_up(Hpa{0x7FFF'FFC0}) != nullptr && tlb.look_up(page(2).base) != nullptr);
}

struct MrtuTest : ::testing::Test {
  struct Done {
    std::uint64_t tag = 0;
    Duration at{};
    std::optional<std::uint64_t> target_base;

    bool operator==(const Done&) const = default;
  };

  void read(Hpa address, std::uint16_t tag) { mrtu.translate(wire::mem_rd(address, tag)); }
  void wait(Duration span) { scheduler.run_until(scheduler.now() + span); }

  sim::Scheduler scheduler;
  std::vector<Done> done;
  std::vector<std::string> failures;
  Mrtu mrtu{scheduler,
            {.deadlines = true},
            {[this](const wire::Message& request, const Mrd* mrd) {
               done.push_back({request.get(wire::m2s::kTag), scheduler.now().time_since_epoch(),
                               mrd ? std::optional{mrd->target_base} : std::nullopt});
             },
             [this](const std::string& cause) { failures.push_back(cause); }}};
};

TEST_F(MrtuTest, AWalkDoesNotBlockHitsAndServesAllThatWaitForItsMrd) {
  ASSERT_TRUE(mrtu.load(page(1)) && mrtu.load(page(2)));
  read(page(1).base, 1);
  wait(2us);
  read(page(2).base, 2);
  wait(100ns);
  read(page(1).base, 3);
  read(Hpa{0x2040}, 4);
  wait(2us);
  EXPECT_THAT(done,
              ElementsAre(Done{1, 1200ns, 0}, Done{3, 2100ns, 0}, Done{2, 3200ns, 0}, Done{4, 3200ns, 0}));
}

TEST_F(MrtuTest, ALargerMrdTakesFewerLevelsAndNoneTakesAll) {
  ASSERT_TRUE(mrtu.load({.base = Hpa{std::uint64_t{1} << 32U}, .exponent = 32}));
  read(Hpa{0}, 1);
  read(Hpa{std::uint64_t{1} << 32U}, 2);
  wait(2us);
  EXPECT_THAT(done, ElementsAre(Done{2, 600ns, 0}, Done{1, 1200ns, std::nullopt}));
}

TEST_F(MrtuTest, AnUpdateTakesEffectAfterTheInvalidationAndRestartsWalks) {
  ASSERT_TRUE(mrtu.load(page(1)) && mrtu.load(page(2)));
  read(page(1).base, 1);
  wait(2us);
  read(page(2).base, 2);
  mrtu.update(Instant{} + 3us, page(1, 0x9000));
  wait(1019ns);
  read(page(1).base, 3);
  wait(1ns);
  read(page(1).base, 4);
  wait(2us);
  EXPECT_THAT(
      done, ElementsAre(Done{1, 1200ns, 0}, Done{3, 3019ns, 0}, Done{2, 4220ns, 0}, Done{4, 4220ns, 0x9000}));
  EXPECT_EQ(mrtu.counters().restarts, 1);
}

TEST_F(MrtuTest, AnUpdateThatMissesItsDeadlineIsAnErrorAndOneThatMeetsItIsNot) {
  for (std::uint64_t number = 0; number < 101; ++number) mrtu.update(Instant{}, page(number));
  wait(3us);
  EXPECT_THAT(failures, ElementsAre(HasSubstr("0x64000 had not taken effect after 2 us")));
  EXPECT_EQ(mrtu.table().size(), 101);
}

}  // namespace
}  // namespace flitlab::sw
