#include "check/link_checker.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/random.h"
#include "base/rules/catalogue.h"
#include "check/numbering.h"
#include "wire/almp.h"
#include "wire/crc16.h"
#include "wire/header256.h"
#include "wire/seal256.h"

namespace flitlab::check {
namespace {

/// 00 08 81 01, four times over: io Request{Active}. With `request` false, the Status.
Record active_almp(Direction way, bool request) {
  Framed68 framed{.id = {0xCC, 0xCC}};
  for (std::size_t copy = 0; copy < 16; copy += 4) {
    framed.flit.payload[copy + 1] = 0x08;
    framed.flit.payload[copy + 2] = request ? 0x81 : 0x01;
    framed.flit.payload[copy + 3] = 0x01;
  }
  return {.way = way, .bytes = framed};
}

class Checker : public ::testing::Test {
 protected:
  std::vector<Violation> violations;
  Findings::Sink sink = [this](const Violation& violation) { violations.push_back(violation); };
  Options cxl{.mode = Mode{.cxl = true}};
};

TEST_F(Checker, CountsFlitsAsSkippedIfItHasNotSeenTraining) {
  LinkChecker checker{{}, sink};
  checker.handle(active_almp(Direction::kUp, false));
  EXPECT_EQ(checker.tally().flits, 0);
  EXPECT_EQ(checker.tally().skipped, 1);
  EXPECT_TRUE(violations.empty());
}

TEST_F(Checker, JudgesFlitsAloneIfItIsToldTheMode) {
  LinkChecker checker{cxl, sink};
  checker.handle(active_almp(Direction::kDown, true));
  checker.handle(active_almp(Direction::kUp, false));
  EXPECT_TRUE(violations.empty());
  Record again = active_almp(Direction::kUp, false);
  again.at += std::chrono::nanoseconds{5};
  checker.handle(again);
  ASSERT_EQ(violations.size(), 1);
  EXPECT_EQ(violations[0].rule, &rules::kUnexpectedAlmp);
  EXPECT_EQ(violations[0].way, Direction::kUp);
  EXPECT_EQ(violations[0].at, again.at);
  EXPECT_EQ(checker.tally().almps, 3);
}

TEST_F(Checker, AnExcuseCoversOnlyItsRuleItsDirectionAndItsCount) {
  LinkChecker checker{cxl, sink};
  checker.excuse({.cause = "other rule", .rules = {&rules::kSnapshot}});
  checker.excuse({.cause = "other way", .rules = {&rules::kUnexpectedAlmp}, .way = Direction::kUp});
  checker.excuse({.cause = "twice", .rules = {&rules::kUnexpectedAlmp}, .count = 2});
  for (int almp = 0; almp < 3; ++almp) checker.handle(active_almp(Direction::kDown, false));
  EXPECT_EQ(violations.size(), 1);
  ASSERT_EQ(checker.tally().excused.size(), 1);
  EXPECT_EQ(checker.tally().excused[0].cause, "twice");
  EXPECT_EQ(checker.tally().excused[0].count, 2);
}

/// Mostly well sealed and numbered, so that it gets past the physical layer.
Record noise(Random& random, const Mode& mode, unsigned index) {
  Record record{.at = Instant{std::chrono::nanoseconds{index}}, .way = static_cast<Direction>(index % 2)};
  const auto fill = [&](std::span<std::uint8_t> bytes) {
    const std::uint64_t sparsity = 1 + random.below(8);
    for (std::uint8_t& byte : bytes)
      byte = random.below(sparsity) == 0 ? static_cast<std::uint8_t>(random.below(256)) : 0;
  };
  const auto protocol = static_cast<wire::Protocol>(1 + random.below(3));
  if (mode.flit_mode) {
    wire::Flit256 flit;
    fill(flit.bytes);
    if (index < 3000 || random.below(4) > 0)
      write_header(flit, mode.layout(),
                   {.type = protocol, .sequence = static_cast<std::uint16_t>(index / 2 % 1023 + 1)});
    seal(flit, mode.layout());
    record.bytes = flit;
  } else {
    Framed68 framed{.id = protocol_id(protocol, false)};
    fill(framed.flit.payload);
    seal(framed.flit);
    record.bytes = framed;
  }
  return record;
}

TEST_F(Checker, TakesAnyBytes) {
  Random random{7};
  for (unsigned kind = 0; kind < 6; ++kind) {
    const Mode mode{.cxl = kind > 1,
                    .flit_mode = kind % 2 == 1,
                    .latency_optimized = kind > 3,
                    .cache = true,
                    .mem = true,
                    .mld = kind > 3};
    LinkChecker checker{{.mode = mode}, [](const Violation& /*violation*/) {}};
    for (unsigned index = 0; index < 4000; ++index) checker.handle(noise(random, mode, index));
    EXPECT_EQ(checker.tally().flits, 4000);
    EXPECT_GT(checker.tally().violations, 1000);
  }
}

TEST(Numbering, ANumberStandsForTheNearestCount) {
  EXPECT_EQ(unwrap(1023, 1023, 0), 0);
  EXPECT_EQ(unwrap(1, 1023, 1023), 1024);
  EXPECT_EQ(unwrap(1022, 1023, 1025), 1022);
  EXPECT_EQ(unwrap(4095, 4096, 0), -1);
}

}  // namespace
}  // namespace flitlab::check
