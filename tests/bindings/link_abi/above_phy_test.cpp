// An ARB/MUX that is played by hand, with ALMPs spelt from CXL 3.1 Table 5-6.

#include <gmock/gmock.h>

#include "bindings/link_abi/handle.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::uint8_t kRequestActive = 0x81;
constexpr std::uint8_t kStatusActive = 0x01;

LinkItem io_almp(std::uint8_t what) {
  LinkItem item{{.kind = FLITLAB_PHY_FLIT, .size = 66, .protocol = FLITLAB_ALMP}};
  for (std::size_t at = 0; at < 16; at += 4) {
    item.bytes[at + 1] = 0x08;
    item.bytes[at + 2] = what;
    item.bytes[at + 3] = FLITLAB_IO;
  }
  return item;
}

LinkItem io_enters(std::uint32_t state) {
  return {{.kind = FLITLAB_VLSM_STATE, .protocol = FLITLAB_IO, .state = state}};
}

/// An Upstream Port whose link has just come up, and brought the partner's two Requests.
class AboveThePhy : public ::testing::Test {
 protected:
  void SetUp() override {
    end = fabric.attach("slot", FLITLAB_USP, FLITLAB_ABOVE_PHY, 100 * FLITLAB_NS);
    const flitlab_item state = next().fields;
    ASSERT_EQ(state.kind, FLITLAB_PHY_STATE);
    EXPECT_EQ(state.state, FLITLAB_PHY_L0);
    EXPECT_EQ(state.rate, 32000);
    EXPECT_EQ(state.width, 16);
    EXPECT_EQ(state.flags, FLITLAB_68B | FLITLAB_SYNC_HEADER_BYPASS | FLITLAB_CXL | FLITLAB_HAS_CACHEMEM);
    ASSERT_EQ(next().bytes, io_almp(kRequestActive).bytes);
    ASSERT_EQ(next().bytes[3], FLITLAB_CACHEMEM);
  }

  LinkItem next() {
    fabric.require(flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now));
    return fabric.receive(end).value_or(LinkItem{});
  }
  void shake_hands() {
    fabric.send(end, io_almp(kStatusActive));
    fabric.send(end, io_almp(kRequestActive));
    ASSERT_EQ(next().bytes, io_almp(kStatusActive).bytes);
  }
  void pass(std::int64_t time) { fabric.require(flitlab_advance_to(fabric.get(), now += time)); }

  LinkHandle fabric{kHostAndDevice};
  int end = 0;
  std::int64_t now = 0;
};

TEST_F(AboveThePhy, TheHandshakeBringsThePartnersFirstFlit) {
  shake_hands();
  fabric.send(end, io_enters(FLITLAB_ACTIVE));
  EXPECT_EQ(next().fields.protocol, FLITLAB_IO);
  pass(1000 * FLITLAB_NS);
  EXPECT_THAT(fabric.report(), HasSubstr("No violation"));
}

TEST_F(AboveThePhy, ActiveBeforeTheHandshakeIsTheFirstWrongState) {
  fabric.send(end, io_almp(kStatusActive));
  fabric.send(end, io_enters(FLITLAB_ACTIVE));
  EXPECT_EQ(fabric.verdict(), FLITLAB_VERDICT_FAILED);
  EXPECT_THAT(fabric.report(), HasSubstr("FAILED: arbmux.vlsm-state"));
  EXPECT_THAT(fabric.report(),
              HasSubstr("io vLSM went from Reset to Active, where its inputs allow only Reset"));
}

TEST_F(AboveThePhy, AStateMayComeAtTheEndOfTheLatencyAndNoLater) {
  shake_hands();
  pass(100 * FLITLAB_NS);
  EXPECT_EQ(fabric.verdict(), FLITLAB_VERDICT_RUNNING);
  pass(1);
  EXPECT_THAT(fabric.report(), HasSubstr("io vLSM is still in Reset, 100 ns after it had to enter Active"));
}

TEST_F(AboveThePhy, RetrainTakesTheLinkThroughRecovery) {
  fabric.send(end, {{.kind = FLITLAB_PHY_REQUEST, .state = FLITLAB_RETRAIN}});
  EXPECT_EQ(next().fields.state, FLITLAB_PHY_RECOVERY);
  EXPECT_EQ(next().fields.state, FLITLAB_PHY_L0);
  EXPECT_EQ(next().bytes, io_almp(FLITLAB_RESET).bytes);
}

TEST_F(AboveThePhy, ThePhysicalLayerTakesEightFlitsAheadOfTheWire) {
  const LinkItem flit{{.kind = FLITLAB_PHY_FLIT, .size = 66, .protocol = FLITLAB_IO}};
  for (int i = 0; i < 8; ++i) fabric.send(end, flit);
  EXPECT_EQ(flitlab_link_send(fabric.get(), end, &flit.fields, flit.bytes.data()), FLITLAB_FAILED);
  pass(3 * FLITLAB_NS);
  fabric.send(end, flit);
  EXPECT_THAT(fabric.report(), HasSubstr("FAILED: arbmux.flit-before-active"));
}

TEST_F(AboveThePhy, AnItemThatDoesNotSuitTheLinkIsRefused) {
  const auto why_not = [this](const flitlab_item& fields) {
    const LinkItem item{fields};
    return flitlab_link_send(fabric.get(), end, &item.fields, item.bytes.data()) == FLITLAB_BAD_INPUT
               ? fabric.message()
               : "it was taken";
  };
  EXPECT_THAT(why_not({.kind = FLITLAB_PHY_FLIT, .size = 256, .protocol = FLITLAB_IO}),
              HasSubstr("has 68B flits"));
  EXPECT_THAT(why_not({.kind = FLITLAB_LAYER_FLIT, .size = 66, .protocol = FLITLAB_IO}),
              HasSubstr("its own link layers"));
  EXPECT_THAT(why_not({.kind = FLITLAB_PHY_WIDTH, .width = 4}), HasSubstr("L0p needs 256B flits"));
  EXPECT_THAT(why_not({.kind = FLITLAB_WIRE_FLIT, .size = 68}), HasSubstr("does not send that kind"));
  EXPECT_THAT(why_not(io_enters(FLITLAB_DAPM).fields), HasSubstr("no state of a vLSM"));
  EXPECT_EQ(fabric.verdict(), FLITLAB_VERDICT_RUNNING);
}

TEST(AimedCompliance, AnArbMuxThatDoesNothingFailsEachTest) {
  const LinkHandle fabric;
  fabric.require(flitlab_link_compliance(fabric.get(), "14.5.7, 14.5.9.3", FLITLAB_USP, 50 * FLITLAB_NS));
  for (std::int64_t now = 0, before = 0; fabric.verdict() == FLITLAB_VERDICT_RUNNING; before = now) {
    if (flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now) == FLITLAB_OK) {
      ASSERT_TRUE(fabric.receive(0));
    }
    ASSERT_GE(now, before);
  }
  EXPECT_EQ(fabric.verdict(), FLITLAB_VERDICT_FAILED);
  EXPECT_THAT(fabric.report(), HasSubstr("The first failure, in 14.5.7:\nLink dut"));
  EXPECT_THAT(fabric.report(FLITLAB_REPORT_JUNIT), HasSubstr(R"(tests="2" failures="2")"));
}

TEST(AimedCompliance, AHandleCanBeDestroyedInTheMiddleOfATest) {
  const LinkHandle fabric;
  fabric.require(flitlab_link_compliance(fabric.get(), "", FLITLAB_DSP, 50 * FLITLAB_NS));
  std::int64_t now = 0;
  fabric.require(flitlab_link_wait(fabric.get(), FLITLAB_NEVER, &now));
  EXPECT_EQ(fabric.receive(0).value().fields.state, FLITLAB_PHY_L0);
  EXPECT_THAT(fabric.report(), HasSubstr("15 more have not ended"));
}

}  // namespace
}  // namespace flitlab::testing
