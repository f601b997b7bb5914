#include "verify/testbench/shadow.h"

#include <gtest/gtest.h>

namespace flitlab::testbench {
namespace {

using enum wire::VlsmState;
using Link = external::PhyState::Kind;
using State = wire::VlsmState;

constexpr wire::Almp request(State state) { return {wire::VlsmId::kIo, wire::Almp::Kind::kRequest, state}; }
constexpr wire::Almp status(State state) { return {wire::VlsmId::kIo, wire::Almp::Kind::kStatus, state}; }

/// Plays one vLSM, a nanosecond a step, and keeps the first breach.
class Play {
 public:
  Play(bool upstream, phy::FlitFormat flit)
      : shadow_{wire::VlsmId::kIo, upstream, std::chrono::nanoseconds{50}}, flit_{flit} {
    link(Link::kL0);
  }

  Play& link(Link kind) {
    if (breach_.empty()) shadow_.handle_link({kind, {.mode = phy::Mode::kCxlVh, .flit = flit_}}, tick());
    return *this;
  }
  Play& gets(const wire::Almp& almp) {
    if (breach_.empty()) shadow_.handle_received(almp, tick());
    return *this;
  }
  Play& asked(State state) {
    if (breach_.empty()) shadow_.handle_request(state, tick());
    return *this;
  }
  Play& sends(const wire::Almp& almp) {
    return breach_.empty() ? note(shadow_.handle_sent(almp, tick())) : *this;
  }
  Play& shows(State state) { return breach_.empty() ? note(shadow_.handle_state(state, tick())) : *this; }
  Play& rests() {
    now_ += std::chrono::microseconds{1};
    return breach_.empty() ? note(shadow_.handle_quiet()) : *this;
  }
  Play& shakes_hands() {
    return gets(request(kActive))
        .sends(status(kActive))
        .sends(request(kActive))
        .gets(status(kActive))
        .shows(kActive)
        .rests();
  }
  std::string verdict() { return rests().breach_; }

 private:
  Instant tick() { return now_ += std::chrono::nanoseconds{1}; }
  Play& note(const std::optional<Shadow::Breach>& breach) {
    if (breach) breach_ = std::string{breach->rule->id} + ": " + breach->detail;
    return *this;
  }

  Shadow shadow_;
  phy::FlitFormat flit_;
  Instant now_;
  std::string breach_;
};

Play active_usp(phy::FlitFormat flit = phy::FlitFormat::k68) { return Play{true, flit}.shakes_hands(); }
Play active_dsp(phy::FlitFormat flit = phy::FlitFormat::k68) { return Play{false, flit}.shakes_hands(); }
Play usp_in_l1() {
  return active_usp().asked(kL1_0).sends(request(kL1_0)).gets(status(kL1_0)).shows(kL1_0).rests();
}

TEST(Shadow, ARequestMayOvertakeAStatusThatWaitsForTheLinkLayer) {
  EXPECT_EQ(usp_in_l1()
                .gets(request(kActive))
                .shows(kRetrain)
                .sends(request(kActive))
                .gets(status(kActive))
                .rests()
                .sends(status(kActive))
                .shows(kActive)
                .verdict(),
            "");
}

TEST(Shadow, L1IsLeftOnlyThroughRetrainAndOnlyWhenAsked) {
  EXPECT_EQ(
      usp_in_l1().gets(request(kActive)).shows(kActive).verdict(),
      "arbmux.vlsm-state: its io vLSM went from L1.0 to Active, where its inputs allow only L1.0 or Retrain");
  EXPECT_EQ(usp_in_l1().sends(status(kActive)).verdict(),
            "arbmux.unexpected-almp: it sent io Status{Active} in L1.0");
}

TEST(Shadow, AStateMayLeadItsAlmpByThePipelineButNotStandInForIt) {
  Play play = active_dsp().asked(kL1_2).gets(request(kL1_1)).shows(kL1_1);
  EXPECT_EQ(Play{play}.sends(status(kL1_1)).verdict(), "");
  EXPECT_EQ(Play{play}.link(Link::kRecovery).verdict(), "");
  EXPECT_EQ(play.verdict(), "arbmux.vlsm-state: its io vLSM is in L1.1 without having sent io Status{L1.1}");
}

TEST(Shadow, ADownstreamPortGrantsOnlyWhatItsLinkLayerAllows) {
  EXPECT_EQ(active_dsp().gets(request(kL1_0)).sends(status(kL1_0)).verdict(),
            "arbmux.unexpected-almp: it sent io Status{L1.0} in Active");
  EXPECT_NE(active_dsp().asked(kL1_0).gets(request(kL1_3)).shows(kL1_3).verdict(), "");
  EXPECT_EQ(active_dsp().asked(kL1_0).gets(request(kL1_0)).verdict(), "");
}

TEST(Shadow, ARecoveryMeansRetrainWith68BFlitsOnly) {
  EXPECT_EQ(active_usp().link(Link::kRecovery).shows(kRetrain).verdict(), "");
  EXPECT_EQ(active_usp().link(Link::kRecovery).verdict(),
            "arbmux.vlsm-state: its io vLSM is still in Active, 50 ns after it had to enter Retrain");
  EXPECT_EQ(active_usp(phy::FlitFormat::k256).link(Link::kRecovery).verdict(), "");
  EXPECT_EQ(active_usp(phy::FlitFormat::k256).link(Link::kRecovery).shows(kRetrain).verdict(),
            "arbmux.vlsm-state: its io vLSM went from Active to Retrain, where its inputs allow only Active");
}

TEST(Shadow, ASecondRecoveryKeepsTheSnapshot) {
  Play play =
      active_usp().link(Link::kRecovery).shows(kRetrain).rests().link(Link::kL0).sends(status(kActive));
  play.link(Link::kRecovery).rests().link(Link::kL0);
  EXPECT_EQ(Play{play}.sends(status(kActive)).gets(status(kActive)).shows(kActive).verdict(), "");
  EXPECT_EQ(play.sends(status(kRetrain)).verdict(), "arbmux.snapshot: it sent io Status{Retrain} in Retrain");
}

TEST(Shadow, AStatusJustAheadOfARecoveryMayBeTakenOrNot) {
  Play play = active_usp().asked(kL1_0).sends(request(kL1_0)).gets(status(kL1_0)).link(Link::kRecovery);
  EXPECT_EQ(Play{play}.shows(kL1_0).rests().link(Link::kL0).sends(status(kL1_0)).verdict(), "");
  EXPECT_EQ(Play{play}.shows(kRetrain).rests().link(Link::kL0).sends(status(kActive)).verdict(), "");
  EXPECT_NE(play.shows(kRetrain).rests().link(Link::kL0).sends(status(kL1_0)).verdict(), "");
}

TEST(Shadow, PmnakLastsUntilTheLinkLayerAsksForActive) {
  Play play = active_usp(phy::FlitFormat::k256).asked(kL1_0).sends(request(kL1_0));
  EXPECT_NE(Play{play}.asked(kActive).sends(request(kActive)).verdict(), "");
  play.gets(status(kActivePmnak)).shows(kActivePmnak).rests();
  EXPECT_EQ(Play{play}.asked(kActive).shows(kActive).verdict(), "");
  EXPECT_NE(play.shows(kActive).verdict(), "");
}

TEST(Shadow, AfterLinkErrorNothingIsJudgedUntilDetect) {
  Play play = active_usp().shows(kLinkError).link(Link::kRecovery).rests().link(Link::kDown);
  EXPECT_EQ(Play{play}.shows(kReset).rests().link(Link::kL0).shakes_hands().verdict(), "");
  EXPECT_EQ(play.verdict(),
            "arbmux.vlsm-state: its io vLSM is still in LinkError, 50 ns after it had to enter Reset");
}

}  // namespace
}  // namespace flitlab::testbench
