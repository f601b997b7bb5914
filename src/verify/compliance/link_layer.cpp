// §14.4: the CXL.cachemem link layer.

#include <algorithm>
#include <span>

#include "verify/compliance/jammers.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "wire/crc16.h"
#include "wire/slots68.h"

namespace flitlab::compliance {
namespace {

using Control = wire::Control68::Kind;

constexpr unsigned kLinkCapability = 4;
constexpr std::size_t kMaxNumRetry = 10;
constexpr std::size_t kMaxNumPhyReinit = 10;

bool is_init_param(const wire::ProtocolId& id, const wire::Flit68& flit) {
  const auto control = control_in(id, flit);
  return control && control->kind == Control::kInitParam;
}

/// Bits 1 and 19:17 of the flit header, the payload but for version and wrap value, and slots 1 to 3.
void set_reserved_fields(wire::ProtocolId& /*id*/, wire::Flit68& flit) {
  constexpr Uint128 kReserved = Uint128{0xFFFF'FFFF'00FF'FFF0} << 64U | 0x000E'0002U;
  wire::store_slot(flit.payload, 0, wire::load_slot(flit.payload, 0) | kReserved);
  std::ranges::fill(std::span{flit.payload}.subspan(wire::kChunkBytes), 0xFF);
  seal(flit);
}

void reserved_fields(Trial& trial, Direction way) {
  Bench bench{trial, kDirect, {armed("reset", R"(kind = "hot_reset")")}};
  bench.mark();
  bench.jam(way, once(is_init_param, set_reserved_fields));
  bench.trigger();
  bench.settle();
  bench.run("mem");

  const Analyzer& analyzer = bench.analyzer();
  const Software software{bench};
  const Registers dut = way == Direction::kDown ? software.device() : software.port();
  trial.expect(analyzer.damaged_flits(way) == 1, "an INIT.Param arrives with its reserved fields set");
  trial.expect(analyzer.controls(opposite(way), Control::kInitParam).size() == 1,
               "the DUT sends one INIT.Param");
  trial.expect(analyzer.controls(opposite(way), Control::kRetryReq).empty(), "the DUT asks for no retry");
  trial.expect(bits(dut.load(dut.capability(kLinkCapability) + 0x08), 4, 3) == 0b11, "INIT_State is 11b");
  trial.expect(dut.uncorrectable_errors() == 0 && dut.correctable_errors() == 0, "the DUT logs no error");
  bench.expect_no_errors();
}

void expect_framed_retries(Trial& trial, const Analyzer& analyzer) {
  trial.expect(analyzer.damaged_flits(Direction::kDown) >= kMaxNumRetry, "CRC errors are injected");
  trial.expect(analyzer.controls(Direction::kUp, Control::kRetryReq).size() >= kMaxNumRetry &&
                   analyzer.controls(Direction::kDown, Control::kRetryAck).size() >= kMaxNumRetry,
               "the CRC errors trigger retries");
  for (const Direction way : kWays) {
    unsigned frames = 0;
    for (const Analyzer::Flit& flit : analyzer.flits(way)) {
      if (flit.protocol != wire::Protocol::kCacheMem) continue;
      const Control kind = control_in(flit.id, flit.body).value_or(wire::Control68{}).kind;
      trial.expect(frames >= 5 || (kind != Control::kRetryReq && kind != Control::kRetryAck),
                   "five RETRY.Frame come before each {}", name(kind));
      frames = kind == Control::kRetryFrame ? frames + 1 : 0;
    }
  }
}

void retry_phy_reinit(Trial& trial) {
  Bench bench{trial, kDirectCache};
  const Analyzer& analyzer = bench.analyzer();
  bench.mark();
  bench.jam(Direction::kDown, spoil_crcs(1, 1));
  bench.start("cpu");
  bench.start("device");
  bench.await("the link retrains twice for RETRY_PHY_REINIT", [&] { return analyzer.retrains() == 2; });
  bench.jam(Direction::kDown, {});
  bench.settle();

  expect_framed_retries(trial, analyzer);
  const Registers port = Software{bench}.port();
  const unsigned link = port.capability(kLinkCapability);
  const unsigned reinits = bits(port.load(link + 4), 1, 0) << 3U | bits(port.load(link), 31, 29);
  trial.expect(reinits > 1, "NUM_Phy_Reinit_Received is greater than 1, but it is {}", reinits);
  bench.expect_no_errors();
}

void retry_abort(Trial& trial) {
  Bench bench{trial, kDirectCache};
  const Analyzer& analyzer = bench.analyzer();
  bench.mark();
  bench.jam(Direction::kDown, spoil_crcs(1, 1));
  bench.start("cpu");
  bench.run("device");

  expect_framed_retries(trial, analyzer);
  trial.expect(analyzer.retrains() == kMaxNumPhyReinit,
               "the link retrains MAX_NUM_PHY_REINIT times, but it did {}", analyzer.retrains());
  bench.jam(Direction::kDown, {});
  bench.mark();
  bench.pass(1ms);
  trial.expect(analyzer.controls(Direction::kUp, Control::kRetryReq).empty() && !bench.stats("device").done(),
               "the device has given up, and the link does not recover");
  trial.expect(bench.stats("device").data_errors + bench.stats("cpu").data_errors == 0,
               "no data is corrupted");
}

}  // namespace

Tests link_layer_tests() {
  constexpr std::string_view kRewritten = "A jammer sets the fields, on a link with 68B flits.";
  constexpr std::string_view kSpoilt = "A jammer spoils the CRCs, in place of the Compliance DOE.";
  return {
      {"14.4.1.1", "Reserved fields of INIT.Param, to a device",
       [](Trial& trial) { reserved_fields(trial, Direction::kDown); }, kRewritten},
      {"14.4.1.2", "Reserved fields of INIT.Param, to a host",
       [](Trial& trial) { reserved_fields(trial, Direction::kUp); }, kRewritten},
      {"14.4.2", "CRC errors up to RETRY_PHY_REINIT", retry_phy_reinit, kSpoilt},
      {"14.4.3", "CRC errors up to RETRY_ABORT", retry_abort, kSpoilt},
  };
}

}  // namespace flitlab::compliance
