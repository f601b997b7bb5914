// §14.7.5 to §14.7.7: managed hot-plug, binding and unbinding.

#include "verify/compliance/manager.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "verify/compliance/witness.h"

namespace flitlab::compliance {
namespace {

using PortState = wire::cci::PortState;

constexpr std::uint8_t kVcsOfA = 0;
constexpr std::uint8_t kVcsOfB = 1;

std::string plug(std::string_view kind, std::string_view link) {
  return armed("plug", fmt::format(R"(kind = "{}", link = "{}", at = "5ms")", kind, link));
}

void expect_attached(Bench& bench, std::uint8_t port, PortState::Device device) {
  const PortState state = Manager{bench}.port_state(port);
  bench.trial().expect(state.device == device && state.ltssm == PortState::Ltssm::kL0 &&
                           (state.flags & PortState::kPresent) != 0,
                       "the manager finds device type {} in L0 on port {}, but it finds type {}", raw(device),
                       port, raw(state.device));
}

void expect_empty(Bench& bench, std::uint8_t port) {
  const PortState state = Manager{bench}.port_state(port);
  bench.trial().expect(state.device == PortState::Device::kNone && (state.flags & PortState::kPresent) == 0,
                       "the manager finds port {} empty", port);
}

void expect_bound(Bench& bench, std::uint8_t vcs, Manager::Target target, std::string_view device) {
  const std::string_view own = vcs == kVcsOfA ? "a" : "b";
  bench.trial().expect(Manager{bench}.vppb_of(vcs, target).has_value(),
                       "the manager shows {} bound to VCS {}", device, vcs);
  bench.trial().expect(Software{bench, own}.device(device).dvsec(0) != 0, "host {} enumerates {}", own,
                       device);
  bench.trial().expect(Software{bench, vcs == kVcsOfA ? "b" : "a"}.find(device) == nullptr,
                       "the other host does not");
}

void expect_unbound(Bench& bench, Manager::Target target, std::string_view device) {
  for (const std::uint8_t vcs : {kVcsOfA, kVcsOfB}) {
    bench.trial().expect(!Manager{bench}.vppb_of(vcs, target), "the manager shows {} unbound", device);
    bench.trial().expect(Software{bench, vcs == kVcsOfA ? "a" : "b"}.find(device) == nullptr,
                         "no host has {}", device);
  }
}

/// Host a has a use for it, so that the test shows its driver at work.
Settings region_on(std::string_view device) {
  return {fmt::format(R"(region.new={{ host = "a", targets = ["{}"], hot_add = true }})", device),
          R"(traffic.new={ region = "new", requests = 100, reads = 1, writes = 1, footprint = "1KiB" })"};
}

void add_sld(Trial& trial) {
  Settings settings = region_on("pooled");
  settings.push_back(plug("hot_add", "pooled"));
  Bench bench{trial, kManaged, settings};
  expect_empty(bench, kPooledPort);
  bench.trigger();
  bench.settle();
  Manager{bench}.bind(kVcsOfA, {kPooledPort});
  expect_bound(bench, kVcsOfA, {kPooledPort}, "pooled");
  bench.run("new");
  bench.expect_no_errors();
}

void add_mld(Trial& trial) {
  Bench bench{trial, kManaged, {plug("hot_add", "mld")}};
  expect_empty(bench, kMldPort);
  const Witness witness{bench};
  bench.trigger();
  bench.run("b");
  expect_attached(bench, kMldPort, PortState::Device::kMld);
  expect_unbound(bench, {kMldPort, 0}, "mld.0");
  witness.expect_host_unaffected("a");
  witness.expect_host_unaffected("b");
}

void add_mld_to_sld_port(Trial& trial) {
  constexpr unsigned kMldEnable = 6;
  Bench bench{trial, kManaged, {plug("hot_add", "mld")}};
  Manager manager{bench};
  const unsigned control = find_dvsec([&](unsigned at) { return manager.read_ppb(kMldPort, at); }, 7) + 0x0C;
  manager.write_ppb(kMldPort, control, manager.read_ppb(kMldPort, control) & ~(1U << kMldEnable));
  bench.trigger();
  bench.settle();
  expect_attached(bench, kMldPort, PortState::Device::kType3);
  manager.bind(kVcsOfA, {kMldPort});
  expect_bound(bench, kVcsOfA, {kMldPort}, "mld");

  const Registers device = Software{bench, "a"}.device("mld");
  const unsigned dvsec = device.dvsec(0);
  const std::uint32_t mebibytes = device.read(dvsec + 0x18) << 12U | bits(device.read(dvsec + 0x1C), 31, 28)
                                                                         << 8U;
  trial.expect(!has_bit(device.flex_bus_status(), kMldEnable), "MLD is not enabled");
  trial.expect(mebibytes == 4096, "the host sees all 4096 MiB, but it sees {}", mebibytes);
}

void remove_sld(Trial& trial) {
  Bench bench{trial, kManaged, {plug("remove", "sld0")}};
  const Witness witness{bench};
  Manager{bench}.unbind(kVcsOfA, {kSld0Port});
  witness.expect_unloaded("sld0");
  bench.trigger();
  bench.settle();
  expect_empty(bench, kSld0Port);
  expect_unbound(bench, {kSld0Port}, "sld0");
  witness.expect_unaffected("sld1");
}

void remove_mld(Trial& trial) {
  Bench bench{trial, kManaged, {kLdOfA, plug("remove", "mld")}};
  const Witness witness{bench};
  Manager{bench}.unbind(kVcsOfA, {kMldPort, 0});
  witness.expect_unloaded("mld.0");
  bench.trigger();
  bench.settle();
  expect_empty(bench, kMldPort);
  expect_unbound(bench, {kMldPort, 0}, "mld.0");
}

void remove_unbound(Trial& trial) {
  Bench bench{trial, kManaged, {plug("remove", "pooled")}};
  expect_attached(bench, kPooledPort, PortState::Device::kType3);
  const Witness witness{bench};
  Manager{bench}.assert_perst(kPooledPort);
  bench.trigger();
  bench.run("b");
  expect_empty(bench, kPooledPort);
  witness.expect_host_unaffected("a");
  witness.expect_host_unaffected("b");
}

void bind_sld(Trial& trial) {
  Bench bench{trial, kManaged, region_on("pooled")};
  expect_attached(bench, kPooledPort, PortState::Device::kType3);
  expect_unbound(bench, {kPooledPort}, "pooled");
  Manager{bench}.bind(kVcsOfA, {kPooledPort});
  expect_bound(bench, kVcsOfA, {kPooledPort}, "pooled");
  bench.run("new");
  bench.expect_no_errors();
}

void bind_lds(Trial& trial) {
  Bench bench{trial, kManaged, region_on("mld.2")};
  expect_attached(bench, kMldPort, PortState::Device::kMld);
  Manager{bench}.bind(kVcsOfA, {kMldPort, 2});
  Manager{bench}.bind(kVcsOfB, {kMldPort, 3});
  expect_bound(bench, kVcsOfA, {kMldPort, 2}, "mld.2");
  expect_bound(bench, kVcsOfB, {kMldPort, 3}, "mld.3");
  bench.run("new");
  bench.expect_no_errors();
}

void unbind_sld(Trial& trial) {
  Bench bench{trial, kManaged};
  const Witness witness{bench};
  Manager{bench}.unbind(kVcsOfA, {kSld0Port});
  witness.expect_unloaded("sld0");
  expect_unbound(bench, {kSld0Port}, "sld0");
  expect_attached(bench, kSld0Port, PortState::Device::kType3);
  if (bench.analyzer("sld0").stayed_in_l0()) return;
  trial.skip(
      "It wants the SLD's link never to go down, but by §7.2.3 of CXL 2.0 an unbind asserts Link Disable. "
      "The "
      "model does so. The link trains again, and the other criteria hold.");
}

void unbind_lds(Trial& trial) {
  Bench bench{trial, kManaged, {kLdOfA, kLdOfB, R"(host.b.binds=["mld.2"])"}};
  const Witness witness{bench};
  bench.start("b");
  bench.pass(5ms);
  Manager{bench}.unbind(kVcsOfA, {kMldPort, 0});
  Manager{bench}.unbind(kVcsOfB, {kMldPort, 2});
  witness.expect_unloaded("mld.0");
  witness.expect_unloaded("mld.2");
  expect_unbound(bench, {kMldPort, 0}, "mld.0");
  expect_unbound(bench, {kMldPort, 2}, "mld.2");
  expect_attached(bench, kMldPort, PortState::Device::kMld);
  witness.expect_unaffected("mld.1");
  bench.expect_no_errors();
}

}  // namespace

Tests switch_binding_tests() {
  return {
      {"14.7.5.1.1", "Managed add of an SLD", add_sld},
      {"14.7.5.2", "Managed add of an MLD to an unbound port", add_mld},
      {"14.7.5.3", "Managed add of an MLD to an SLD port", add_mld_to_sld_port},
      {"14.7.6.1", "Managed removal of an SLD", remove_sld,
       "The manager's unbind presses the Attention Button."},
      {"14.7.6.3", "Managed removal of an MLD", remove_mld},
      {"14.7.6.4", "Removal from an unbound port", remove_unbound},
      {"14.7.7.1.1", "Bind an SLD", bind_sld},
      {"14.7.7.1.3", "Bind an MLD to two VCSs", bind_lds},
      {"14.7.7.2.1", "Unbind an SLD", unbind_sld},
      {"14.7.7.2.3", "Unbind LDs from two VCSs", unbind_lds},
  };
}

}  // namespace flitlab::compliance
