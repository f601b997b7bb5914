// Trains every pair of offers, and holds the result to a prediction that uses nothing of src/link/phy but its
// configuration types: it is CXL 3.1 Tables 6-11 to 6-15 read as plain conditions.

#include <gmock/gmock.h>

#include <algorithm>

#include "link/phy/rig.h"

namespace flitlab::phy {
namespace {

bool has_flit_mode(const Offer& offer) { return offer.flit != FlitFormat::k68 && (offer.vh || !offer.cxl); }

bool has_pcie_mode(const Offer& offer) { return offer.pcie || !offer.cxl; }

bool negotiates(const Offer& offer) {
  return offer.cxl && (offer.rate >= Rate::k32 || (offer.rate >= Rate::k8 && offer.claim_32));
}

std::optional<Outcome> predict(const Board& board) {
  const Offer& host = board.dsp;
  const Offer& device = board.usp;
  const auto every_retimer = [&](auto holds) { return std::ranges::all_of(board.channel.retimers, holds); };
  const bool flit_mode = has_flit_mode(host) && has_flit_mode(device) &&
                         every_retimer([](const RetimerConfig& retimer) { return retimer.flit_mode; });
  const bool vh = host.vh && device.vh;
  const bool cxl = negotiates(host) && negotiates(device) && host.negotiate &&
                   (vh || board.usp_role != Role::kSwitchUpstream) &&
                   every_retimer([](const RetimerConfig& retimer) { return retimer.rate >= Rate::k32; });

  Outcome outcome{
      .flit = flit_mode ? FlitFormat::k256 : FlitFormat::k68,
      .rate = std::min({host.rate, device.rate, board.channel.max_rate, flit_mode ? Rate::k64 : Rate::k32}),
      .width = std::min(host.width, device.width)};
  for (const RetimerConfig& retimer : board.channel.retimers)
    outcome.rate = std::min(outcome.rate, retimer.rate);
  if (!cxl) return has_pcie_mode(host) && has_pcie_mode(device) ? std::optional{outcome} : std::nullopt;
  if (outcome.rate < Rate::k8) return std::nullopt;
  outcome.mode = vh ? Mode::kCxlVh : Mode::kCxlRcd;
  if (flit_mode && host.flit == device.flit) outcome.flit = host.flit;
  outcome.sync_header_bypass = host.sync_header_bypass && device.sync_header_bypass &&
                               board.channel.common_clock && outcome.rate != Rate::k64 &&
                               every_retimer([](const RetimerConfig& retimer) {
                                 return retimer.cxl_aware && retimer.sync_header_bypass;
                               });
  outcome.cache = host.cache && device.cache;
  outcome.mem = host.mem && device.mem;
  outcome.mld = vh && host.mld && device.mld && board.dsp_role == Role::kSwitchDownstream &&
                board.usp_role == Role::kEndpoint;
  outcome.io_throttle = device.io_throttle && outcome.rate == Rate::k64;
  if (outcome.flit == FlitFormat::k256LatencyOptimized && host.nop_hint != 0)
    outcome.nop_hint = device.nop_hint;
  return outcome;
}

void check(const Board& board) {
  Rig rig{board};
  const auto outcome = rig.settle();
  const std::vector<std::string> why = rig.why();
  ASSERT_TRUE(outcome == predict(board)) << ::testing::PrintToString(why);
  ASSERT_THAT(rig.violations, ::testing::IsEmpty());
  // Every shortfall has a cause, and none is a guess.
  for (const std::string& sentence : why) {
    for (const char* guess :
         {"did not arrive", "no answer", "was tried", "expects a retimer", "turned off in"}) {
      ASSERT_THAT(sentence, ::testing::Not(::testing::HasSubstr(guess)));
    }
  }
  const bool short_of_an_offer = !outcome || outcome->rate < std::max(board.dsp.rate, board.usp.rate) ||
                                 (outcome->mode == Mode::kPcie && (board.dsp.cxl || board.usp.cxl)) ||
                                 outcome->flit < std::max(board.dsp.flit, board.usp.flit);
  ASSERT_TRUE(!short_of_an_offer || !why.empty());
}

std::vector<Offer> offers() {
  std::vector<Offer> all;
  for (const Rate rate : {Rate::k16, Rate::k64}) {
    const Offer base{.rate = rate, .width = 1};
    for (const FlitFormat flit :
         {FlitFormat::k68, FlitFormat::k256, FlitFormat::k256LatencyOptimized, FlitFormat::kPbr}) {
      for (const bool bypass : {false, true}) {
        all.push_back(base);
        all.back().flit = flit;
        all.back().sync_header_bypass = bypass;
      }
    }
    all.push_back({.rate = rate, .width = 1, .vh = false});
    all.push_back({.rate = rate, .width = 1, .cxl = false});
    all.push_back({.rate = rate, .width = 1, .flit = FlitFormat::k256, .cxl = false});
  }
  all.push_back({.rate = Rate::k8, .width = 1, .claim_32 = false});
  all.push_back({.width = 1, .pcie = false});
  all.push_back({.rate = Rate::k5, .width = 1});
  return all;
}

std::vector<std::vector<RetimerConfig>> retimer_sets() {
  constexpr RetimerConfig kAware{};
  constexpr RetimerConfig kUnaware{.cxl_aware = false};
  constexpr RetimerConfig kNoBypass{.sync_header_bypass = false};
  constexpr RetimerConfig kNoFlitMode{.flit_mode = false};
  return {{},
          {kAware},
          {kUnaware},
          {kAware, kAware},
          {kAware, kUnaware},
          {kUnaware, kAware},
          {kNoBypass, kNoFlitMode},
          {{.rate = Rate::k32}},
          {kAware, {.rate = Rate::k16}}};
}

TEST(Oracle, AgreesOnEveryPairOfOffersThroughEverySetOfRetimers) {
  for (const auto& retimers : retimer_sets()) {
    for (const Offer& dsp : offers()) {
      for (const Offer& usp : offers()) {
        ASSERT_NO_FATAL_FAILURE(check({.dsp = dsp, .usp = usp, .channel = {.retimers = retimers}}));
      }
    }
  }
}

TEST(Oracle, AgreesOnRandomBoardsThatVaryEverythingElseToo) {
  Random random{3};
  const auto mostly = [&random] { return random.below(5) != 0; };
  const auto offer = [&] {
    return Offer{.rate = static_cast<Rate>(mostly() ? 4 + random.below(2) : random.below(4)),
                 .width = 1U << random.below(5),
                 .flit = static_cast<FlitFormat>(random.below(4)),
                 .sync_header_bypass = mostly(),
                 .cxl = mostly(),
                 .vh = mostly(),
                 .cache = mostly(),
                 .mem = mostly(),
                 .mld = mostly(),
                 .pcie = mostly(),
                 .claim_32 = mostly(),
                 .io_throttle = mostly(),
                 .nop_hint = static_cast<unsigned>(random.below(3)),
                 .equalization = static_cast<Equalization>(random.below(3)),
                 .negotiate = mostly()};
  };
  for (int i = 0; i < 1000; ++i) {
    SCOPED_TRACE(i);
    ASSERT_NO_FATAL_FAILURE(
        check({.dsp = offer(),
               .usp = offer(),
               .channel = {.delay = std::chrono::nanoseconds{random.below(500)},
                           .max_rate = static_cast<Rate>(mostly() ? 5 : random.below(5)),
                           .reversed = !mostly(),
                           .common_clock = mostly(),
                           .retimers = retimer_sets()[random.below(retimer_sets().size())]},
               .dsp_role = mostly() ? Role::kSwitchDownstream : Role::kRootPort,
               .usp_role = mostly() ? Role::kEndpoint : Role::kSwitchUpstream}));
  }
}

}  // namespace
}  // namespace flitlab::phy
