// The tap is read here as a receiver would: descramble each lane, unstripe, and cut into flits.

#include "link/phy/symbol_tap.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "link/phy/rig.h"
#include "support/hex.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using Block = SymbolTap::Block;
using ::testing::ElementsAre;
using testing::to_hex;

struct Capture {
  std::vector<Block> blocks;
  std::vector<std::uint8_t> stream;  ///< The first data stream at the final rate.
  std::vector<std::string> after;    ///< What interrupts it, each with the data blocks since the last.
  std::string next;                  ///< What ends it.
};

/// Descrambles a block, which steps each lane's scrambler.
std::vector<std::uint8_t> unstripe(const Block& block, std::vector<wire::Scrambler128b130b>& lanes,
                                   bool reversed) {
  std::vector<std::uint8_t> bytes;
  for (unsigned i = 0; i < 16; ++i) {
    for (std::size_t number = 0; number < lanes.size(); ++number) {
      const std::size_t lane = reversed ? lanes.size() - 1 - number : number;
      bytes.push_back(static_cast<std::uint8_t>(block.symbols[lane].symbols[i] ^ lanes[lane].next()));
    }
  }
  return bytes;
}

void read_stream(Capture& capture, unsigned width, bool reversed) {
  const Rate rate = capture.blocks.back().rate;
  std::vector<wire::Scrambler128b130b> lanes;
  unsigned run = 0;
  for (const Block& block : capture.blocks) {
    if (block.rate != rate) continue;
    if (block.name.ends_with("SKP")) {
      if (!capture.stream.empty())
        capture.after.push_back(fmt::format("{} {}", std::exchange(run, 0), block.name));
      continue;
    }
    if (!capture.stream.empty() && block.name != "data") {
      capture.next = fmt::format("{} {}", run, block.name);
      return;
    }
    if (block.name == "EIEOS") {
      lanes.clear();
      for (unsigned lane = 0; lane < width; ++lane) lanes.push_back(wire::scrambler_128b130b(lane));
      continue;
    }
    const std::vector<std::uint8_t> bytes = unstripe(block, lanes, reversed);
    if (block.name == "data") capture.stream.insert(capture.stream.end(), bytes.begin(), bytes.end());
    run += block.name == "data" ? 1 : 0;
  }
}

/// The device sends three flits, idles for two SKP intervals, and goes into Recovery.
Capture capture(Offer offer, bool reversed = false) {
  offer.equalization = Equalization::kNone;
  Rig rig{{offer, offer, {.reversed = reversed}}};
  Capture capture;
  SymbolTap tap{rig.events.phy, PortId{1}, [&](const Block& block) { capture.blocks.push_back(block); }};
  rig.device.to_use = wire::Protocol::kIo;
  rig.device.to_send = 3;
  rig.settle();
  rig.scheduler.run_until(rig.scheduler.now() + 3300ns);
  rig.usp.request_recovery("a test");
  rig.settle();
  tap.catch_up(rig.scheduler.now());
  read_stream(capture, offer.width, reversed);
  return capture;
}

/// The protocol ID and first payload byte of each flit, with repeats left out.
std::vector<std::string> flits(const std::vector<std::uint8_t>& stream) {
  std::vector<std::string> found;
  for (std::size_t at = 0; at + 3 <= stream.size(); at += 68)
    found.push_back(to_hex(std::span{stream}.subspan(at, 3)));
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

bool has_header(const Capture& capture, Block::SyncHeader header) {
  return std::ranges::find(capture.blocks, header, &Block::sync_header) != capture.blocks.end();
}

TEST(SymbolTap, WithBypassASkpFollowsEvery340BlocksAndAnEieosTakesThePlaceOfTheLast) {
  for (const unsigned width : {1U, 16U}) {
    const Capture seen = capture({.width = width}, /*reversed=*/width > 1);
    EXPECT_THAT(seen.after, ElementsAre("340 SKP", "340 Control SKP"));
    EXPECT_EQ(seen.next, "340 EIEOS");
    EXPECT_THAT(flits(seen.stream), ElementsAre("999900", "ffff00", "ffff01", "ffff02", "999900", "4b4b00",
                                                "999900", "4b4b00", "999900", "4b4b00"));
    EXPECT_FALSE(has_header(seen, Block::SyncHeader::kData));
  }
}

TEST(SymbolTap, WithoutBypassAShortNullFlitWithEdsEndsTheStream) {
  const Capture seen = capture({.width = 4, .sync_header_bypass = false});
  EXPECT_THAT(seen.after, ElementsAre("374 SKP", "374 Control SKP"));
  EXPECT_EQ(flits(seen.stream).back(), "4b4b00");
  EXPECT_NE(seen.stream.size() % 68, 0U);
  EXPECT_TRUE(has_header(seen, Block::SyncHeader::kData));
}

TEST(SymbolTap, InPcieModeAnEdsTokenComesBeforeEachOrderedSet) {
  const Capture seen = capture({.width = 4, .cxl = false});
  EXPECT_THAT(seen.after, ElementsAre("373 SKP", "373 Control SKP"));
  EXPECT_EQ(to_hex(std::span{seen.stream}.subspan(373 * 64 - 4, 4)), "1f809000");
  EXPECT_EQ(to_hex(std::span{seen.stream}.last(4)), "1f809000");
}

TEST(SymbolTap, With8b10bSetsAreNotScrambledAndIdleDataIs) {
  const Capture seen = capture({.width = 1});
  EXPECT_EQ(to_hex(seen.blocks.front().symbols[0].symbols), "bcf7f7803ec04a4a4a4a4a4a4a4a4a4a");
  EXPECT_EQ(seen.blocks.front().symbols[0].k_codes, 0b111);
  EXPECT_EQ(seen.blocks.at(92).name, "SKP");
  // The published sequence, from where the last TS2 left it.
  const auto idle = std::ranges::find(seen.blocks, "data", &Block::name);
  EXPECT_EQ(to_hex(idle->symbols[0].symbols), "8dbe40a7e62cd3e2b20702772acd34be");
}

TEST(SymbolTap, AStandardSkpCarriesTheScramblersStateAndTrainingSetsKeepTheirDcBalance) {
  wire::LaneCoder coder{Rate::k8, 0};
  EXPECT_EQ(to_hex(coder.skp(wire::LaneCoder::Skp::kAfterOrderedSet).symbols),
            "aaaaaaaaaaaaaaaaaaaaaaaae19dbfbc");
  EXPECT_EQ(to_hex(coder.skp(wire::LaneCoder::Skp::kControl).symbols), "aaaaaaaaaaaaaaaaaaaaaaaa7819389c");
  int balance = 0;
  for (int i = 0; i < 3200; ++i) {
    if (i % 32 == 0) coder.electrical_idle_exit();
    for (const std::uint8_t symbol : coder.training_set(encode({}, wire::Coding::k128b130b)).symbols) {
      balance += 2 * std::popcount(symbol) - 8;
    }
  }
  EXPECT_LT(std::abs(balance), 100);
}

}  // namespace
}  // namespace flitlab::phy
