// A faultless ARB/MUX, which is ours behind pipelines, must raise no alarm whatever the link does to it.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "base/random.h"
#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "verify/testbench/session.h"
#include "wire/seal256.h"

namespace flitlab::testbench {
namespace {

using namespace std::chrono_literals;
using external::Item;
using wire::VlsmId;

/// Each input and each output is late by a fixed time.
class PipelinedArbMux {
 public:
  PipelinedArbMux(Session& session, bool upstream, Duration delay)
      : session_{session}, upstream_{upstream}, delay_{delay} {}

  void run(Instant limit) {
    while (session_.verdict() == Session::Verdict::kRunning && session_.now() < limit) {
      session_.wait(std::min({limit, pipeline_.empty() ? kNever : pipeline_.begin()->first,
                              arbmux_ ? arbmux_->poll_timeout() : kNever}));
      const Instant now = session_.now();
      while (!pipeline_.empty() && pipeline_.begin()->first <= now) {
        const auto [input, item] = pipeline_.extract(pipeline_.begin()).mapped();
        input ? take(item) : send(item);
      }
      for (std::deque<Item>& items = session_.arrivals(0); !items.empty(); items.pop_front())
        arrive(items.front());
      if (arbmux_ && arbmux_->poll_timeout() <= now) deal_with(arbmux_->handle_timeout(now));
      if (arbmux_) act();
    }
  }

 private:
  void arrive(const Item& item) {
    if (const auto* flush = std::get_if<external::LayerFlush>(&item)) {
      held_[raw(flush->layer) - 1U].clear();
    } else if (const auto* flit = std::get_if<external::LayerFlit>(&item)) {
      held_[raw(flit->protocol) - 1U].push_back(*flit);
    } else {
      pipeline_.emplace(session_.now() + delay_, std::pair{true, item});
    }
  }
  void put(const Item& item) { pipeline_.emplace(session_.now() + delay_, std::pair{false, item}); }
  void send(const Item& item) {
    const auto refusal = session_.send(0, item);
    ASSERT_FALSE(refusal) << refusal->why;
  }

  void take(const Item& item) {
    if (const auto* state = std::get_if<external::PhyState>(&item)) follow(*state);
    if (!arbmux_) return;
    if (const auto* request = std::get_if<external::LayerRequest>(&item)) {
      deal_with(arbmux_->handle_request(request->layer, request->state));
    } else if (const auto* flit = std::get_if<external::PhyFlit>(&item)) {
      const auto word = [](const auto& bytes) {
        return std::optional<std::uint32_t>{wire::almp_word(bytes)};
      };
      flit->protocol == wire::Protocol::kAlmp
          ? deal_with(arbmux_->handle_almp(std::visit(word, flit->bytes), session_.now()))
          : put(external::LayerFlit{*flit});
    }
    act();
  }

  void follow(const external::PhyState& state) {
    using enum external::PhyState::Kind;
    const Instant now = session_.now();
    in_l0_ = state.kind == kL0;
    if (!arbmux_)
      arbmux_.emplace(arbmux::Settings{.pm_retry = 3us},
                      arbmux::Place{upstream_, state.outcome.flit != phy::FlitFormat::k68});
    if (state.kind == kL0) arbmux_->handle_l0(state.outcome.width, now);
    if (state.kind == kRecovery) arbmux_->handle_recovery(now);
    if (state.kind == kSleep) arbmux_->handle_sleep(now);
    if (state.kind != kDown) return;
    arbmux_->handle_link_state(wire::VlsmState::kReset, {});
    act();
    arbmux_.reset();
  }

  void deal_with(const std::optional<arbmux::ArbMux::Incident>& incident) {
    if (incident && incident->recover) put(external::PhyRequest{wire::VlsmState::kRetrain});
  }

  void act() {
    while (in_l0_ && arbmux_->has_almp()) {
      const std::uint32_t word = arbmux_->poll_almp(session_.now());
      external::PhyFlit flit{{wire::Protocol::kAlmp, wire::almp_flit68(word)}};
      if (arbmux_->place().flit256) wire::put_almp(flit.bytes.emplace<wire::Flit256>(), word);
      put(flit);
    }
    for (const events::VlsmStep& step : std::exchange(arbmux_->steps(), {})) {
      if (step.kind == events::VlsmStep::Kind::kTransition) put(external::VlsmReport{step.vlsm, step.to});
    }
    for (const VlsmId layer : arbmux::kLayers) {
      std::deque<external::Flit>& flits = held_[raw(layer) - 1U];
      for (; in_l0_ && arbmux_->vlsm(layer).may_transmit() && !flits.empty(); flits.pop_front())
        put(external::PhyFlit{flits.front()});
    }
    if (std::exchange(requested_, arbmux_->phy_request()) != arbmux_->phy_request())
      put(external::PhyRequest{requested_});
  }

  Session& session_;
  bool upstream_;
  Duration delay_;
  std::optional<arbmux::ArbMux> arbmux_;
  bool in_l0_ = false;
  wire::VlsmState requested_ = wire::VlsmState::kActive;
  std::array<std::deque<external::Flit>, 2> held_;
  std::multimap<Instant, std::pair<bool, Item>> pipeline_;  // With whether it is an input.
};

std::string stormy_scenario(Random& random, std::string_view flit) {
  std::string text = fmt::format(R"(
    host.cpu = {{}}
    device.mem = {{}}
    link.slot = {{ between = ["cpu", "mem"], flit = "{}", pm_retry = "2us" }}
    region.far = {{ host = "cpu", targets = ["mem"] }}
    traffic.mem = {{ region = "far", requests = 400, reads = 1, writes = 1, footprint = "4KiB", burst = 40, burst_period = "7us" }}
    traffic.io = {{ protocol = "io", from = "mem", requests = 100, reads = 1, writes = 1, footprint = "4KiB", burst = 20, burst_period = "14us" }}
    )",
                                 flit);
  constexpr std::array kPorts{"both", "both", "usp", "dsp"};
  constexpr std::array kStates{"L1.0", "L1.0", "L1.2", "Active", "Active", "Retrain"};
  std::uint64_t at = 0;
  for (int i = 0; i < 40; ++i) {
    // Races need requests that are close together, or close to a burst.
    at = random.below(2) == 0 ? at + random.below(60)
                              : 7000 * random.below(9) + random.below(i % 2 == 0 ? 7000 : 150);
    const char* port = kPorts[random.below(kPorts.size())];
    text += fmt::format(
        "fault.f{} = {{ kind = 'request', from = 'traffic', at = '{}ns', port = '{}', state = '{}' }}\n", i,
        at, port, kStates[random.below(kStates.size())]);
  }
  return text;
}

void expect_no_alarm(std::uint64_t first, std::uint64_t last) {
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    Random random{seed};
    const bool upstream = seed % 2 == 0;
    const std::string scenario =
        stormy_scenario(random, std::array{"68b", "256b", "68b", "256b-lopt"}[seed / 2 % 4]);
    fabric::Simulation simulation{formats::parse_scenario(scenario, "storm").value()};
    fabric::Checkers checkers{simulation.system()};
    const std::array attachments{Attachment{.way = upstream ? Direction::kUp : Direction::kDown,
                                            .part = link::Port::External::kArbMux,
                                            .latency = 40ns}};
    const auto session = open_scenario(simulation, checkers, attachments);
    PipelinedArbMux{*session, upstream, std::chrono::nanoseconds{random.below(21)}}.run(Instant{1s});
    ASSERT_EQ(session->verdict(), Session::Verdict::kPassed)
        << "seed " << seed << '\n'
        << session->verdict_text()
        << (session->verdict() == Session::Verdict::kRunning ? session->ladder_text() : "");
  }
}

TEST(PipelinedArbMux, RaisesNoAlarmAndLosesNoData) { expect_no_alarm(1, 40); }
TEST(PipelinedArbMux, DISABLED_LongSoak) { expect_no_alarm(41, 1000); }

}  // namespace
}  // namespace flitlab::testbench
