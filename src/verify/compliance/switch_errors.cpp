// §14.7.8: errors at a switch's downstream ports.

#include "verify/compliance/jammers.h"
#include "verify/compliance/manager.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"

namespace flitlab::compliance {
namespace {

/// Both are "supported per vPPB" (§7.2.7).
struct LinkError {
  std::string_view name;
  unsigned status = 0;  ///< The register, in the AER capability.
  unsigned bit = 0;
  bool bad_crc = false;
};
constexpr LinkError kProtocolError{"Data Link Protocol Error", 0x04, 4, false};
constexpr LinkError kBadDllp{"Bad DLLP", 0x10, 7, true};

/// An Ack of a TLP that was never sent goes up, beside the completion of a read.
void inject(Bench& bench, const LinkError& error, std::string_view link, std::string_view device) {
  wire::DllpBytes ack = encode(wire::Dllp{.type = wire::Dllp::Type::kAck, .sequence = 2000});
  if (error.bad_crc) ack.back() ^= 1U;
  for (const std::string_view host : {"a", "b"}) Software{bench, host}.disable_error_interrupts();
  bench.jam(Direction::kUp, insert_dllp(ack), link);
  bench.trial().expect(Software{bench, "a"}.device(device).read(0) != ~0U, "the device still answers");
  bench.settle();
}

bool shows(const Registers& vppb, const LinkError& error) {
  return has_bit(vppb.read(vppb.extended(1) + error.status), error.bit);
}

void error_on_mld_port(Trial& trial, const LinkError& error) {
  Bench bench{trial, kManaged, {kLdOfA, kLdOfB}};
  inject(bench, error, "mld", "mld.0");
  trial.expect(shows(Software{bench, "a"}.port_above("mld.0"), error), "the vPPB of VCS 0 shows {}",
               error.name);
  trial.expect(shows(Software{bench, "b"}.port_above("mld.1"), error), "the vPPB of VCS 1 shows {}",
               error.name);
  trial.expect(!shows(Software{bench, "b"}.port_above("sld2"), error), "another port's vPPB does not");
  const ConfigReader ppb = [&](unsigned at) { return Manager{bench}.read_ppb(kMldPort, at); };
  trial.expect(has_bit(ppb(find_extended(ppb, 1) + error.status), error.bit), "the FM-owned PPB shows {}",
               error.name);
}

void error_on_sld_port(Trial& trial, const LinkError& error) {
  Bench bench{trial, kManaged};
  inject(bench, error, "sld0", "sld0");
  trial.expect(shows(Software{bench, "a"}.port_above("sld0"), error), "the vPPB shows {}", error.name);
  trial.expect(!shows(Software{bench, "a"}.port_above("sld1"), error), "another port's vPPB does not");
}

}  // namespace

Tests switch_error_tests() {
  return {
      {"14.7.8.1.1", "Uncorrectable error on an MLD port",
       [](Trial& trial) { error_on_mld_port(trial, kProtocolError); }},
      {"14.7.8.1.2", "Correctable error on an MLD port",
       [](Trial& trial) { error_on_mld_port(trial, kBadDllp); }},
      {"14.7.8.1.3", "Uncorrectable error on an SLD port",
       [](Trial& trial) { error_on_sld_port(trial, kProtocolError); }},
      {"14.7.8.1.4", "Correctable error on an SLD port",
       [](Trial& trial) { error_on_sld_port(trial, kBadDllp); }},
  };
}

}  // namespace flitlab::compliance
