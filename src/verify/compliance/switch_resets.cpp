// §14.7.3 and §14.7.4: a switch's start, and its resets.

#include <algorithm>

#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "verify/compliance/witness.h"
#include "wire/ld_id.h"

namespace flitlab::compliance {
namespace {

enum class Below : std::uint8_t { kSlds, kSldsAndMld };
constexpr auto kSldsOfA = std::to_array<std::string_view>({"sld0", "sld1"});

Settings bindings(Below below) { return below == Below::kSlds ? Settings{} : Settings{kLdOfA, kLdOfB}; }

void unmanaged_switch(Trial& trial) {
  Bench bench{trial, kSwitched};
  for (const std::string_view device : {"dut", "type1", "type2"})
    trial.expect(Software{bench}.device(device).dvsec(0) != 0, "the host identifies {} without a manager",
                 device);
}

/// By the MLD DVSEC's LD-ID Hot Reset Vector, which is all that the switch writes in the FM-owned LD.
void expect_only_ld0_reset(Bench& bench, const Witness& witness) {
  std::uint32_t reset = 0;
  for (wire::Tlp tlp : bench.analyzer("mld").tlps(Direction::kDown)) {
    if (take_ld_id(tlp) == wire::kFmLd && tlp.kind() == wire::TlpKind::kCfgWr0) reset |= tlp.dword(0);
  }
  bench.trial().expect(reset == 1, "the switch resets LD 0 alone, but the vector was {:#x}", reset);
  witness.expect_unloaded("mld.0");
  witness.expect_unaffected("mld.1");
}

/// All of VCS 0 is reset and comes back, and nothing of VCS 1 is.
void expect_vcs_reset(Bench& bench, const Witness& witness, Below below) {
  for (const std::string_view sld : kSldsOfA) {
    bench.trial().expect(bench.analyzer(sld).hot_reset() != kNever, "the switch sends {} a Hot Reset", sld);
    witness.expect_link_down(sld);
    bench.trial().expect(Software{bench, "a"}.find(sld) != nullptr, "the host finds {} again", sld);
  }
  if (below == Below::kSldsAndMld) expect_only_ld0_reset(bench, witness);
  witness.expect_host_unaffected("b");
}

void reset_from_host(Trial& trial, Below below, std::string_view how) {
  Settings settings = bindings(below);
  settings.push_back(armed("reset", fmt::format(R"(link = "a", at = "5ms", {})", how)));
  Bench bench{trial, kManaged, settings};
  const Witness witness{bench};
  bench.trigger();
  bench.run("b");
  expect_vcs_reset(bench, witness, below);
}

template <Below Devices>
void perst(Trial& trial) {
  reset_from_host(trial, Devices, R"(kind = "remove", lasts = "1ms")");
}

template <Below Devices>
void ltssm_hot_reset(Trial& trial) {
  reset_from_host(trial, Devices, R"(kind = "hot_reset")");
}

/// With Unmask SBR, and while host b is at work.
void pulse_sbr(Bench& bench, const Registers& bridge) {
  bench.start("b");
  bench.pass(5ms);
  bridge.write_bit(bridge.dvsec(3) + 0x0C, 0, true);
  bridge.write_bit(0x3C, 22, true);
  bench.pass(1ms);
  bridge.write_bit(0x3C, 22, false);
  bench.settle();
}

template <Below Devices>
void sbr_of_upstream_port(Trial& trial) {
  Bench bench{trial, kManaged, bindings(Devices)};
  const Software software{bench, "a"};
  const Witness witness{bench};
  pulse_sbr(bench, software.below());
  software.rescan();
  bench.settle();
  expect_vcs_reset(bench, witness, Devices);
}

void sbr_of_sld(Trial& trial) {
  Bench bench{trial, kManaged};
  const Witness witness{bench};
  pulse_sbr(bench, Software{bench, "a"}.port_above("sld0"));
  trial.expect(bench.analyzer("sld0").hot_reset() != kNever, "the switch sends sld0 a Hot Reset");
  witness.expect_link_down("sld0");
  witness.expect_unaffected("sld1");
  witness.expect_host_unaffected("b");
}

void sbr_of_ld(Trial& trial) {
  Bench bench{trial, kManaged, bindings(Below::kSldsAndMld)};
  const Witness witness{bench};
  pulse_sbr(bench, Software{bench, "a"}.port_above("mld.0"));
  expect_only_ld0_reset(bench, witness);
  for (const std::string_view sld : kSldsOfA) witness.expect_unaffected(sld);
  witness.expect_host_unaffected("b");
}

}  // namespace

Tests switch_reset_tests() {
  constexpr std::string_view kNoPerst = "There is no PERST# pin: the upstream port loses its power for 1 ms.";
  constexpr std::string_view kRescan =
      "A reset vPPB raises no interrupt, so the software that set the bit has the host rescan.";
  return {
      {"14.7.3", "Unmanaged switch", unmanaged_switch},
      {"14.7.4.1.1", "PERST# to SLDs", perst<Below::kSlds>, kNoPerst},
      {"14.7.4.1.3", "PERST# to an MLD port", perst<Below::kSldsAndMld>, kNoPerst},
      {"14.7.4.2.1", "Hot Reset to SLDs", ltssm_hot_reset<Below::kSlds>},
      {"14.7.4.2.4", "Hot Reset to an MLD", ltssm_hot_reset<Below::kSldsAndMld>},
      {"14.7.4.3.1", "Secondary Bus Reset of a VCS with SLDs", sbr_of_upstream_port<Below::kSlds>, kRescan},
      {"14.7.4.3.2", "Secondary Bus Reset of a VCS with an MLD", sbr_of_upstream_port<Below::kSldsAndMld>,
       kRescan},
      {"14.7.4.3.4", "Secondary Bus Reset of one SLD's port", sbr_of_sld},
      {"14.7.4.3.6", "Secondary Bus Reset of one MLD's port", sbr_of_ld},
  };
}

}  // namespace flitlab::compliance
