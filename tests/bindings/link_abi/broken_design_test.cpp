// Whatever a broken design does, flitlab answers each call and comes to a verdict.

#include <gmock/gmock.h>

#include <random>

#include "bindings/link_abi/handle.h"

namespace flitlab::testing {
namespace {

template <typename Choices>
std::uint32_t pick(std::mt19937& random, const Choices& choices) {
  return static_cast<std::uint32_t>(choices[random() % choices.size()]);
}

/// Well formed, but with no regard for the state of the link.
LinkItem wild_item(std::mt19937& random, std::uint32_t flit_size) {
  constexpr std::array kKinds{FLITLAB_PHY_FLIT,   FLITLAB_PHY_FLIT,    FLITLAB_PHY_FLIT,
                              FLITLAB_LAYER_FLIT, FLITLAB_VLSM_STATE,  FLITLAB_VLSM_STATE,
                              FLITLAB_PHY_WIDTH,  FLITLAB_PHY_REQUEST, FLITLAB_LAYER_REQUEST};
  constexpr std::array kStates{0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 4, 7, 8, 11, 11, 16, 17, 18};
  LinkItem item{{.kind = pick(random, kKinds),
                 .size = flit_size,
                 .protocol = pick(random, std::array{FLITLAB_IO, FLITLAB_CACHEMEM, FLITLAB_ALMP}),
                 .state = pick(random, kStates),
                 .width = 1U << random() % 5}};
  if (item.fields.protocol != FLITLAB_ALMP) {
    for (std::uint8_t& byte : item.bytes) byte = static_cast<std::uint8_t>(random());
    return item;
  }
  const auto what = static_cast<std::uint8_t>(item.fields.state % 16 + 0x80 * (random() % 2));
  const auto vlsm = static_cast<std::uint8_t>(1 + random() % 2);
  for (std::size_t at = flit_size == 66 ? 0 : 2; at < (flit_size == 66 ? 16U : 6U); at += 4) {
    item.bytes[at + 1] = 0x08;
    item.bytes[at + 2] = what;
    item.bytes[at + 3] = vlsm;
  }
  return item;
}

void run_wild_arbmux(std::uint32_t seed) {
  std::mt19937 random{seed};
  const std::string flit = std::array{"68b", "256b", "256b-lopt"}[seed % 3];
  const LinkHandle fabric{std::string{kHostAndDevice} + kSomeTraffic, {"link.slot.flit=" + flit}};
  const int end = fabric.attach("slot", seed % 2 == 0 ? FLITLAB_DSP : FLITLAB_USP,
                                seed / 6 % 2 == 0 ? FLITLAB_ARBMUX : FLITLAB_ABOVE_PHY, 20 * FLITLAB_NS);
  std::int64_t now = 0;
  fabric.require(flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now));
  bool down = false;
  for (int step = 0; step < 400; ++step) {
    const LinkItem item = wild_item(random, flit == "68b" ? 66 : 256);
    ASSERT_THAT(flitlab_link_send(fabric.get(), end, &item.fields, item.bytes.data()),
                ::testing::AnyOf(FLITLAB_OK, FLITLAB_BAD_INPUT, FLITLAB_FAILED))
        << fabric.message();
    if (down && random() % 4 == 0) flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now);
    now += FLITLAB_NS * pick(random, std::array{0, 0, 1, 1, 5, 5, 30, 30, 30, 500, 2000});
    fabric.require(flitlab_advance_to(fabric.get(), now));
    while (const auto got = fabric.receive(end)) {
      if (got->fields.kind == FLITLAB_PHY_STATE) down = got->fields.state != FLITLAB_PHY_L0;
    }
  }
  EXPECT_THAT(fabric.report(), ::testing::HasSubstr("FAILED: "));
  EXPECT_THAT(fabric.report(FLITLAB_REPORT_COVERAGE), ::testing::HasSubstr("Coverage: "));
}

TEST(BrokenDesign, TheReportOfOneThatHangsTellsHowFarTheRunCame) {
  const LinkHandle fabric{std::string{kHostAndDevice} + kSomeTraffic};
  const int end = fabric.attach("slot", FLITLAB_USP, FLITLAB_ABOVE_PHY);
  std::int64_t now = 0;
  fabric.require(flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now));
  ASSERT_TRUE(fabric.receive(end));
  EXPECT_EQ(fabric.verdict(), FLITLAB_VERDICT_RUNNING);
  EXPECT_THAT(fabric.report(),
              ::testing::HasSubstr("The links are still coming up: 0 of 500 requests have been answered.\n"));
}

TEST(BrokenDesign, AnArbMuxThatActsAtRandomFails) {
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    run_wild_arbmux(seed);
  }
}

}  // namespace
}  // namespace flitlab::testing
