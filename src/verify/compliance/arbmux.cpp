// §14.5.1 to §14.5.9: the ARB/MUX.

#include <algorithm>
#include <array>

#include "verify/compliance/jammers.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"

namespace flitlab::compliance {
namespace {

using enum Direction;
using enum wire::VlsmState;
using wire::VlsmId;
using wire::VlsmState;

constexpr std::array kVlsms{VlsmId::kIo, VlsmId::kCacheMem};

std::uint32_t request_almp(VlsmId vlsm, VlsmState state) {
  return encode(wire::Almp{vlsm, wire::Almp::Kind::kRequest, state});
}
std::uint32_t status_almp(VlsmId vlsm, VlsmState state) {
  return encode(wire::Almp{vlsm, wire::Almp::Kind::kStatus, state});
}
wire::Protocol flits_of(VlsmId vlsm) {
  return vlsm == VlsmId::kIo ? wire::Protocol::kIo : wire::Protocol::kCacheMem;
}

bool is_68b(const std::string& mode) { return mode.ends_with(R"("68b")"); }

/// A link layer's request to its ARB/MUX.
std::string asks(std::string_view port, VlsmId vlsm, VlsmState state, std::string_view at = "0ns") {
  return armed(fmt::format("{}_{}_{}", port, name(vlsm), raw(state)),
               fmt::format(R"(kind = "request", port = "{}", layer = "{}", state = "{}", at = "{}")", port,
                           name(vlsm), name(state), at));
}

/// As a scenario spells the way toward the port under test.
std::string_view toward(const Trial& trial) { return trial.aim() == kDown ? "up" : "down"; }

/// Each port asks, answers, and only then is Active.
void expect_active_handshake(Trial& trial, const Analyzer& analyzer, VlsmId vlsm) {
  for (const Direction way : kWays) {
    const Instant asked = analyzer.almp(way, request_almp(vlsm, kActive));
    const Instant answered = analyzer.almp(opposite(way), status_almp(vlsm, kActive));
    const Instant answer = analyzer.almp(way, status_almp(vlsm, kActive));
    const Instant active = analyzer.entered(way, vlsm, kActive);
    trial.expect(asked < answered && answered != kNever,
                 "{} sends {} Request{{Active}}, and then gets Status{{Active}}", sender(way), name(vlsm));
    trial.expect(answered < active && answer <= active && active != kNever,
                 "the {} vLSM of {} is Active after the handshake, and not before", name(vlsm), sender(way));
  }
}

void expect_pm_handshake(Trial& trial, const Analyzer& analyzer, VlsmId vlsm, VlsmState asked,
                         VlsmState granted) {
  const Instant request = analyzer.almp(kUp, request_almp(vlsm, asked));
  const Instant status = analyzer.almp(kDown, status_almp(vlsm, granted));
  trial.expect(request < status && status != kNever, "{} Request{{{}}} goes up, and then Status{{{}}} down",
               name(vlsm), name(asked), name(granted));
  for (const Direction way : kWays) {
    const Instant entered = analyzer.entered(way, vlsm, granted);
    trial.expect((way == kUp ? status < entered : status <= entered) && entered != kNever,
                 "the {} vLSM of {} enters {} after the handshake, and not before", name(vlsm), sender(way),
                 name(granted));
    trial.expect(analyzer.flit(way, flits_of(vlsm), entered) == kNever,
                 "{} sends no {} flit after the handshake", sender(way), name(vlsm));
  }
}

/// The link layers ask one after the other, `first` first.
void enter_pm(Trial& trial, const std::string& mode, VlsmId first, VlsmState usp, VlsmState dsp) {
  const VlsmId second = first == VlsmId::kIo ? VlsmId::kCacheMem : VlsmId::kIo;
  const VlsmState granted = std::min(usp, dsp);
  const events::LtssmState asleep = usp == kL2 ? events::LtssmState::kL2Idle : events::LtssmState::kL1Idle;
  Bench bench{trial,
              kDirect,
              {mode, asks("dsp", first, dsp), asks("usp", first, usp), asks("dsp", second, dsp, "50us"),
               asks("usp", second, usp, "50us")}};
  const Analyzer& analyzer = bench.analyzer();
  bench.mark();
  bench.trigger();
  bench.pass(49us);
  expect_pm_handshake(trial, analyzer, first, usp, granted);
  trial.expect(analyzer.stayed_in_l0(), "the link stays in L0 while one link layer is Active");
  bench.pass(50us);
  expect_pm_handshake(trial, analyzer, second, usp, granted);
  for (const Direction way : kWays) {
    const std::vector<events::SignalSent> signals = analyzer.signals(way);
    trial.expect(!signals.empty() &&
                     signals.front().at > analyzer.almp(kDown, status_almp(second, granted)) &&
                     signals.back().signal.kind == wire::Signal::Kind::kElectricalIdle &&
                     analyzer.entered(way, asleep) != kNever,
                 "{} goes to {} after both handshakes, and not before", sender(way), name(asleep));
  }
  bench.expect_no_errors();
}

Settings both_ask_for_l1(const std::string& mode) {
  return {mode, armed("sleep", R"(kind = "request", state = "L1.0")")};
}

void reset_to_active(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Bench bench{trial, kDirect, {mode}};
    const Analyzer& analyzer = bench.analyzer();
    trial.expect(analyzer.flit(kDown, wire::Protocol::kAlmp) < analyzer.flit(kUp, wire::Protocol::kAlmp),
                 "the first ALMP is the Downstream Port's");
    for (const VlsmId vlsm : kVlsms) expect_active_handshake(trial, analyzer, vlsm);
    bench.expect_no_errors();
  });

  trial.begin_case("68b, with status synchronization");
  Bench bench{trial, kDirect, {"link.dut.show_early_recoveries=true"}};
  for (const VlsmId vlsm : kVlsms) {
    for (const Direction way : kWays) {
      const Instant request = bench.analyzer().almp(way, request_almp(vlsm, kActive));
      trial.expect(std::max(bench.analyzer().almp(kDown, status_almp(vlsm, kReset)),
                            bench.analyzer().almp(kUp, status_almp(vlsm, kReset))) < request,
                   "Status{{Reset}} is exchanged before {} sends Request{{Active}}", sender(way));
    }
    expect_active_handshake(trial, bench.analyzer(), vlsm);
  }
  bench.expect_no_errors();
}

void multiplexing(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Bench bench{trial, kDirect, {mode}};
    const Software software{bench};
    for (const Registers& port : {software.port(), software.device()}) {
      for (const unsigned weight : {0xE180U, 0xE1C0U}) {
        const unsigned at = port.block(1).value_or(0) + weight;
        port.store(at, 0x20);
        trial.expect(bits(port.load(at), 7, 4) == 2, "each arbitration weight can be set");
      }
    }
    bench.mark();
    bench.start("io_down");
    bench.run("mem");
    for (const Direction way : kWays) {
      const Instant cachemem = bench.analyzer().flit(way, wire::Protocol::kCacheMem);
      const Instant io = bench.analyzer().flit(way, wire::Protocol::kIo, cachemem);
      trial.expect(bench.analyzer().flit(way, wire::Protocol::kCacheMem, io) != kNever,
                   "{} sends CXL.io flits between CXL.cachemem flits", sender(way));
    }
    bench.expect_no_errors();
  });
}

void active_to_l1(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    for (const VlsmId first : kVlsms) enter_pm(trial, mode, first, kL1_1, kL1_1);

    Bench bench{trial, kDirect, both_ask_for_l1(mode)};
    bench.mark();
    bench.trigger();
    bench.pass(50us);
    for (const VlsmId vlsm : kVlsms) {
      expect_pm_handshake(trial, bench.analyzer(), vlsm, kL1_0, kL1_0);
      const Instant asleep = bench.analyzer().entered(kUp, events::LtssmState::kL1Idle);
      trial.expect(bench.analyzer().entered(kUp, vlsm, kL1_0) < asleep && asleep != kNever,
                   "the link enters L1 after both link layers have");
    }
  });
}

void l1_resolution(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    enter_pm(trial, mode, VlsmId::kIo, kL1_3, kL1_1);
    enter_pm(trial, mode, VlsmId::kCacheMem, kL1_0, kL1_2);
  });
}

void active_to_l2(Trial& trial) {
  in_each_flit_mode(trial,
                    [&](const std::string& mode) { enter_pm(trial, mode, VlsmId::kCacheMem, kL2, kL2); });
}

void l1_to_active(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Settings settings = both_ask_for_l1(mode);
    for (const VlsmId vlsm : kVlsms) settings.push_back(asks("dsp", vlsm, kActive, "100us"));
    Bench bench{trial, kDirect, settings};
    const Analyzer& analyzer = bench.analyzer();
    bench.trigger();
    bench.pass(50us);
    trial.expect(analyzer.entered(kDown, events::LtssmState::kL1Idle) != kNever, "the link is in L1");
    bench.mark();
    bench.pass(100us);

    for (const Direction way : kWays) {
      trial.expect(analyzer.streams(way).size() == 1 && analyzer.polling() == kNever, "{} returns to L0",
                   sender(way));
      for (const VlsmId vlsm : kVlsms) {
        trial.expect(!is_68b(mode) || analyzer.almp(opposite(way), status_almp(vlsm, kL1_0)) <
                                          analyzer.almp(way, request_almp(vlsm, kActive)),
                     "status synchronization is over before {} sends Request{{Active}}", sender(way));
      }
    }
    for (const VlsmId vlsm : kVlsms) expect_active_handshake(trial, analyzer, vlsm);
    bench.run("mem");
    bench.expect_no_errors();
  });
}

void reset_entry(Trial& trial) {
  Bench bench{trial, kDirect, {armed("reset", R"(kind = "hot_reset")")}};
  const Analyzer& analyzer = bench.analyzer();
  bench.mark();
  bench.trigger();
  bench.settle();
  trial.expect(analyzer.hot_reset() < analyzer.polling() && analyzer.polling() != kNever,
               "the link sees a Hot Reset, and trains again from Detect");
}

/// The first flits of the last data stream are a Status for each vLSM, and the link layers wait for both
/// ports'.
void expect_synchronization(Trial& trial, const Analyzer& analyzer, VlsmState io, VlsmState cachemem) {
  for (const Direction way : kWays) {
    const std::vector<Instant> streams = analyzer.streams(way);
    std::vector<Analyzer::Flit> flits = analyzer.flits(way);
    std::erase_if(flits,
                  [&](const Analyzer::Flit& flit) { return streams.empty() || flit.at < streams.back(); });
    for (const auto& [vlsm, state] : {std::pair{VlsmId::kIo, io}, {VlsmId::kCacheMem, cachemem}}) {
      const auto status = std::ranges::find(flits, status_almp(vlsm, state), &Analyzer::Flit::almp);
      if (!trial.expect(status != flits.end() && status - flits.begin() < 2, "{} begins with {} Status{{{}}}",
                        sender(way), name(vlsm), name(state)))
        return;
      trial.expect(
          status->at < analyzer.flit(opposite(way), flits_of(vlsm), analyzer.streams(opposite(way)).back()),
          "no {} flit comes before the Status of {}", name(vlsm), sender(way));
    }
  }
}

void l0_synchronization(Trial& trial) {
  {
    trial.begin_case("both Active");
    Bench bench{trial, kDirect, {armed("retrain", R"(kind = "retrain", at = "200ns")")}};
    bench.mark();
    bench.trigger();
    bench.start("io_up");
    bench.run("mem");
    expect_synchronization(trial, bench.analyzer(), kActive, kActive);
    bench.expect_no_errors();
  }
  trial.begin_case("CXL.cachemem in L1");
  Bench bench{trial, kDirect, {asks("both", VlsmId::kCacheMem, kL1_0)}};
  bench.trigger();
  bench.settle();
  bench.mark();
  Software{bench}.port().retrain_link();
  bench.settle();
  expect_synchronization(trial, bench.analyzer(), kActive, kL1_0);
}

void bypass(Trial& trial) {
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Bench bench{trial, kDirect, {mode, "link.dut.usp.cxl=false"}};
    bench.mark();
    Software{bench}.port().retrain_link();
    bench.run("io_down");
    trial.expect(bench.analyzer().retrains() == 1, "the link retrains");
    for (const Direction way : kWays)
      trial.expect(bench.analyzer().flit(way, wire::Protocol::kAlmp) == kNever, "{} sends no ALMP",
                   sender(way));
    bench.expect_no_corruption();
  });
}

void pm_rejection(Trial& trial) {
  constexpr VlsmId kVlsm = VlsmId::kCacheMem;
  in_each_flit_mode(trial, [&](const std::string& mode) {
    Bench bench{trial, kDirect, {mode, asks("usp", kVlsm, kL1_0)}};
    const Analyzer& analyzer = bench.analyzer();
    bench.mark();
    bench.trigger();
    bench.pass(20us);
    bench.run("mem");

    const Instant request = analyzer.almp(kUp, request_almp(kVlsm, kL1_0));
    const Instant refusal = is_68b(mode) ? request : analyzer.almp(kDown, status_almp(kVlsm, kActivePmnak));
    const Instant active = is_68b(mode) ? analyzer.almp(kUp, request_almp(kVlsm, kActive))
                                        : analyzer.entered(kUp, kVlsm, kActive);
    trial.expect(request != kNever && analyzer.almp(kDown, status_almp(kVlsm, kL1_0)) == kNever,
                 "the Upstream Port asks for L1, and is not granted it");
    trial.expect(request <= refusal && refusal < active && active != kNever,
                 "the Upstream Port then asks for Active");
    bench.expect_no_errors();
  });
}

void unexpected_status(Trial& trial) {
  Bench bench{trial,
              kDirect,
              {armed("stray", fmt::format(R"(kind = "insert_almp", way = "{}", almp = "io Status{{Active}}")",
                                          toward(trial)))}};
  bench.mark();
  bench.trigger();
  bench.settle();
  trial.expect(bench.analyzer().retrains() == 1, "the link retrains");
  bench.run("mem");
  bench.expect_no_errors();
}

void almp_error(Trial& trial) {
  for (const unsigned flipped : {0b01U, 0b11U}) {
    trial.begin_case(flipped == 1 ? "one bit" : "two bits");
    // The Request is struck, or the Status that grants it.
    const Direction way = opposite(trial.aim());
    Bench bench{trial, kDirect, {asks(way == kUp ? "usp" : "both", VlsmId::kCacheMem, kL1_0)}};
    bench.mark();
    bench.jam(way, once(is_almp, [flipped](wire::ProtocolId&, wire::Flit68& flit) {
                flit.payload[6] ^= static_cast<std::uint8_t>(flipped);
              }));
    bench.trigger();
    bench.pass(20us);
    trial.expect(bench.analyzer().damaged_flits(way) == 1 && bench.analyzer().retrains() == 1,
                 "the damaged ALMP makes the link retrain");
    bench.run("mem");
    bench.expect_no_errors();
  }
}

void recovery_reentry(Trial& trial) {
  const Direction way = trial.aim();
  Bench bench{trial,
              kDirect,
              {armed("mute", fmt::format(R"(kind = "drop_almp", way = "{}", count = 2)", toward(trial))),
               armed("retrain", R"(kind = "retrain", at = "200ns")")}};
  const Analyzer& analyzer = bench.analyzer();
  bench.mark();
  bench.trigger();
  bench.run("mem");

  const std::vector<Instant> streams = analyzer.streams(way);
  if (!trial.expect(analyzer.retrains() == 2 && streams.size() == 2, "the link enters Retrain a second time"))
    return;
  trial.expect(analyzer.almp(way, status_almp(VlsmId::kIo, kActive)) < streams.back(),
               "{} sends Status{{Active}} after the first", sender(way));
  trial.expect(analyzer.flit(way, wire::Protocol::kCacheMem, streams.front()) > streams.back(),
               "{} does not go on without synchronization", sender(way));
  expect_synchronization(trial, analyzer, kActive, kActive);
  bench.expect_no_errors();
}

}  // namespace

Tests arbmux_tests() {
  return {
      {"14.5.1", "Reset to Active", reset_to_active},
      {"14.5.2", "Multiplexing", multiplexing},
      {"14.5.3", "Active to L1.x", active_to_l1},
      {"14.5.4", "Resolution of L1.x states", l1_resolution},
      {"14.5.5", "Active to L2", active_to_l2},
      {"14.5.6", "L1 to Active", l1_to_active},
      {"14.5.7", "Reset entry", reset_entry,
       "The Hot Reset comes without the Reset Prep messages of a warm reset."},
      {"14.5.8", "Synchronization on entry into L0", l0_synchronization,
       "With 68B flits only, since 256B flits have no status synchronization."},
      {"14.5.9.1", "Bypass in PCIe mode", bypass},
      {"14.5.9.2", "Rejection of a PM request", pm_rejection},
      {"14.5.9.3", "Unexpected Status ALMP", unexpected_status},
      {"14.5.9.4", "ALMP error", almp_error},
      {"14.5.9.5", "Recovery re-entry", recovery_reentry,
       "The local ARB/MUX does enter Retrain, but its Status ALMPs are dropped, so the remote one "
       "re-enters."},
  };
}

}  // namespace flitlab::compliance
