// §14.8: configuration registers.

#include "verify/compliance/manager.h"
#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"
#include "wire/ld_id.h"

namespace flitlab::compliance {
namespace {

// DVSEC IDs.
constexpr unsigned kDeviceDvsec = 0;
constexpr unsigned kFunctionMap = 2;
constexpr unsigned kPortExtensions = 3;
constexpr unsigned kGpfPort = 4;
constexpr unsigned kGpfDevice = 5;
constexpr unsigned kFlexBus = 7;
constexpr unsigned kRegisterLocator = 8;
constexpr unsigned kMldDvsec = 9;

// DOE, and the Vendor ID and type of its data objects.
constexpr unsigned kDoeCapability = 0x2E;
constexpr std::uint32_t kDoeDiscovery = 0x00'0001;
constexpr std::uint32_t kTableAccess = 0x02'1E98;

// The kinds of DUT, as a set.
constexpr unsigned kRootPort = 1;
constexpr unsigned kUpstreamPort = 2;
constexpr unsigned kDownstreamPort = 4;
constexpr unsigned kType1 = 8;
constexpr unsigned kType2 = 16;
constexpr unsigned kType3 = 32;
constexpr unsigned kFacingDown = kRootPort | kDownstreamPort;
constexpr unsigned kPorts = kFacingDown | kUpstreamPort;
constexpr unsigned kMemoryDevices = kType2 | kType3;
constexpr unsigned kEndpoints = kType1 | kMemoryDevices;

void on_each(Trial& trial, unsigned kinds, const std::function<void(const Registers&)>& steps) {
  Bench bench{trial, kSwitched};
  const Software software{bench};
  const auto duts =
      std::to_array<std::pair<std::string_view, Registers>>({{"root port", software.port()},
                                                             {"upstream port", software.below()},
                                                             {"downstream port", software.port_above("dut")},
                                                             {"Type 1", software.device("type1")},
                                                             {"Type 2", software.device("type2")},
                                                             {"Type 3", software.device("dut")}});
  for (unsigned kind = 0; kind < duts.size(); ++kind) {
    trial.begin_case(duts[kind].first);
    if (has_bit(kinds, kind)) steps(duts[kind].second);
  }
}

/// `steps` get a reader of the DVSEC, by offsets within it.
void in_dvsec(Trial& trial, unsigned kinds, unsigned id,
              const std::function<void(const ConfigReader&)>& steps) {
  on_each(trial, kinds, [&](const Registers& dut) {
    const unsigned base = dut.dvsec(id);
    if (trial.expect(base != 0, "it has DVSEC {}", id))
      steps([&](unsigned offset) { return dut.read(base + offset); });
  });
}

void in_mld_dvsec(Trial& trial, const std::function<void(const ConfigReader&)>& steps) {
  Bench bench{trial, kManaged};
  const ConfigReader fm_ld = [&](unsigned at) { return Manager{bench}.read_ld(kMldPort, wire::kFmLd, at); };
  const unsigned base = find_dvsec(fm_ld, kMldDvsec);
  if (trial.expect(base != 0, "the FM-owned LD has the MLD DVSEC"))
    steps([&](unsigned offset) { return fm_ld(base + offset); });
}

/// Vendor and ID are what it was found by.
void expect_header(Trial& trial, const ConfigReader& dvsec, unsigned revision,
                   std::optional<unsigned> length) {
  const std::uint32_t header = dvsec(4);
  trial.expect(bits(header, 19, 16) == revision, "the revision is {}, but it is {}", revision,
               bits(header, 19, 16));
  if (length)
    trial.expect(bits(header, 31, 20) == *length, "the length is {:X}h, but it is {:X}h", *length,
                 bits(header, 31, 20));
}

template <unsigned Kinds, unsigned Id, unsigned Revision, unsigned Length>
void dvsec_header(Trial& trial) {
  in_dvsec(trial, Kinds, Id,
           [&](const ConfigReader& dvsec) { expect_header(trial, dvsec, Revision, Length); });
}

/// Bits 11:8 of the 16-bit register at `Offset`.
template <unsigned Kinds, unsigned Id, unsigned Offset>
void gpf_time_scale(Trial& trial) {
  in_dvsec(trial, Kinds, Id, [&](const ConfigReader& dvsec) {
    trial.expect(bits(dvsec(Offset & ~3U) >> (8 * (Offset % 4)), 11, 8) < 8, "the time scale is below 8");
  });
}

void device_presence(Trial& trial) {
  on_each(trial, kEndpoints, [&](const Registers& dut) {
    trial.expect(bits(dut.read(dut.express()), 23, 20) == 0, "it is a PCIe endpoint");
    trial.expect(dut.dvsec(kDeviceDvsec) != 0, "it has the DVSEC of a CXL device");
  });
}

void device_capabilities(Trial& trial) {
  on_each(trial, kMemoryDevices, [&](const Registers& dut) {
    for (const unsigned id : {kDeviceDvsec, kGpfDevice, kFlexBus, kRegisterLocator})
      trial.expect(dut.dvsec(id) != 0, "it has DVSEC {}", id);
    trial.expect(dut.extended(1) != 0, "it has the AER capability");
    trial.expect(dut.extended(kDoeCapability) != 0, "it has a DOE mailbox");
  });
}

/// The first three DWORDs of the answer of the DOE mailbox, or zeros. It aborts what is left of it.
std::array<std::uint32_t, 3> exchange(Trial& trial, const Registers& dut, std::uint32_t type,
                                      std::uint32_t request) {
  std::array<std::uint32_t, 3> response{};
  const unsigned base = dut.extended(kDoeCapability);
  if (!trial.expect(base != 0, "it has a DOE mailbox")) return response;
  for (const std::uint32_t dword : {type, 3U, request}) dut.write(base + 0x10, dword);
  dut.write_bit(base + 0x08, 31, true);
  if (!trial.expect(has_bit(dut.read(base + 0x0C), 31), "Data Object Ready is set")) return response;
  for (std::uint32_t& dword : response) {
    dword = dut.read(base + 0x14);
    dut.write(base + 0x14, 0);
  }
  dut.write_bit(base + 0x08, 0, true);
  return response;
}

void doe_capabilities(Trial& trial) {
  on_each(trial, kUpstreamPort | kMemoryDevices, [&](const Registers& dut) {
    unsigned found = 0;
    for (unsigned index = 0; index < 256; ++index) {
      const std::uint32_t entry = exchange(trial, dut, kDoeDiscovery, index)[2];
      if (bits(entry, 23, 0) == kTableAccess) ++found;
      if (bits(entry, 31, 24) == 0 || bits(entry, 15, 0) == 0xFFFF) break;
    }
    trial.expect(found == 1, "Discovery lists Table Access once");
  });
}

void table_access(Trial& trial) {
  on_each(trial, kUpstreamPort | kMemoryDevices, [&](const Registers& dut) {
    const auto response = exchange(trial, dut, kTableAccess, 0);
    trial.expect(response[0] == kTableAccess, "the answer is a Table Access object");
    trial.expect(bits(response[2], 15, 0) == 0, "its response code and its table type are 0");
  });
}

void cxl_capability(Trial& trial) {
  in_dvsec(trial, kEndpoints, kDeviceDvsec, [&](const ConfigReader& dvsec) {
    const std::uint32_t capability = dvsec(0x08) >> 16U;
    const unsigned hdm_count = bits(capability, 5, 4);
    trial.expect(has_bit(capability, 1), "IO_Capable is set");
    trial.expect(hdm_count != 0b11 && (hdm_count != 0) == has_bit(capability, 2),
                 "HDM_Count fits Mem_Capable");
    trial.expect(!has_bit(capability, 7) || bits(capability, 10, 8) <= 0b100,
                 "CXL Reset Timeout is at most 100b");
  });
}

void cxl_control(Trial& trial) {
  in_dvsec(trial, kEndpoints, kDeviceDvsec, [&](const ConfigReader& dvsec) {
    trial.expect(has_bit(dvsec(0x0C), 1), "IO_Enable is set");
    trial.expect(bits(dvsec(0x0C), 10, 8) != 0b111, "Cache_SF_Granularity is not 111b");
  });
}

void cxl_lock(Trial& trial) {
  constexpr auto kLockable = std::to_array<std::pair<unsigned, std::uint32_t>>(
      {{0x0C, 0x4FFD}, {0x20, 0xFFFF'FFFF}, {0x24, 0xF000'0000}, {0x30, 0xFFFF'FFFF}});
  on_each(trial, kEndpoints, [&](const Registers& dut) {
    const unsigned base = dut.dvsec(kDeviceDvsec);
    if (!trial.expect(base != 0, "it has the DVSEC of a CXL device")) return;
    const auto inverting_changes_them = [&] {
      bool changed = false;
      for (const auto& [offset, mask] : kLockable) {
        const std::uint32_t before = dut.read(base + offset);
        dut.write(base + offset, before ^ mask);
        changed |= dut.read(base + offset) != before;
      }
      return changed;
    };
    trial.expect(!has_bit(dut.read(base + 0x14), 0) && inverting_changes_them(),
                 "the registers change while CONFIG_LOCK is 0");
    dut.write_bit(base + 0x14, 0, true);
    trial.expect(has_bit(dut.read(base + 0x14), 0) && !inverting_changes_them(), "they do not once it is 1");
  });
}

void cxl_capability2(Trial& trial) {
  in_dvsec(trial, kEndpoints, kDeviceDvsec, [&](const ConfigReader& dvsec) {
    const unsigned unit = bits(dvsec(0x14), 19, 16);
    trial.expect(unit <= 2 && (unit != 0) == has_bit(dvsec(0x08), 16), "Cache Size Unit fits Cache_Capable");
  });
}

void function_map(Trial& trial) {
  on_each(trial, kEndpoints, [&](const Registers& dut) {
    const unsigned base = dut.dvsec(kFunctionMap);
    if (base != 0) expect_header(trial, [&](unsigned offset) { return dut.read(base + offset); }, 0, 0x2C);
    if (base == 0)
      trial.skip("The DVSEC is optional, and the model's devices have no function that is not CXL.");
  });
}

void port_control_override(Trial& trial) {
  for (const bool vh : {true, false}) {
    trial.begin_case(vh ? "68B VH mode" : "RCD mode");
    Bench bench{trial, kSwitched, {fmt::format("link.dut.usp.vh={}", vh), "link.dut.rcd_hot_add=true"}};
    const Registers port = Software{bench}.port_above("dut");
    const Analyzer& analyzer = bench.analyzer();
    const unsigned control = port.dvsec(kPortExtensions) + 0x0C;
    const auto pulse = [&](unsigned offset, unsigned bit) {
      bench.mark();
      port.write_bit(offset, bit, true);
      bench.pass(5ms);
      port.write_bit(offset, bit, false);
      bench.settle();
      trial.expect(port.link_active(), "the link is up afterwards");
    };
    const auto sbr_works = [&] {
      pulse(0x3C, 22);
      return analyzer.hot_reset() != kNever;
    };
    const auto disable_works = [&] {
      pulse(port.express() + 0x10, 4);
      return analyzer.training_set(Direction::kDown, [](const wire::TrainingSet& set, wire::Rate) {
        return set.disable;
      }) != kNever;
    };
    trial.expect(bits(port.read(control), 1, 0) == 0, "both Unmask bits start at 0");
    trial.expect(sbr_works() != vh, "Secondary Bus Reset is masked in VH mode alone");
    trial.expect(disable_works() != vh, "Link Disable is masked in VH mode alone");
    port.write_bit(control, 0, true);
    trial.expect(sbr_works(), "with Unmask SBR, Secondary Bus Reset sends a Hot Reset");
    port.write_bit(control, 0, false);
    port.write_bit(control, 1, true);
    trial.expect(disable_works(), "with Unmask Link Disable, Link Disable disables the link");
  }
}

void flex_bus_capability(Trial& trial) {
  in_dvsec(trial, kPorts | kEndpoints, kFlexBus, [&](const ConfigReader& dvsec) {
    trial.expect(has_bit(dvsec(0x08), 16 + 1), "IO_Capable is set");
    trial.expect(has_bit(dvsec(0x08), 16 + 5), "68B_Flit_and_VH_Capable is set");
  });
}

void register_locator(Trial& trial) {
  in_dvsec(trial, kPorts | kEndpoints, kRegisterLocator,
           [&](const ConfigReader& dvsec) { expect_header(trial, dvsec, 0, std::nullopt); });
}

void mld_header(Trial& trial) {
  in_mld_dvsec(trial, [&](const ConfigReader& dvsec) { expect_header(trial, dvsec, 0, 0x10); });
}

void lds_supported(Trial& trial) {
  in_mld_dvsec(trial, [&](const ConfigReader& dvsec) {
    const unsigned lds = bits(dvsec(0x08), 31, 16);
    trial.expect(lds >= 1 && lds <= 16, "it supports 1 to 16 LDs, but it says {}", lds);
  });
}

void class_code(Trial& trial) {
  on_each(trial, kType3, [&](const Registers& dut) {
    trial.expect(bits(dut.read(0x08), 31, 8) == 0x05'02'10, "its class code is 050210h");
  });
}

}  // namespace

Tests config_register_tests() {
  return {
      {"14.8.1", "Device presence", device_presence, "On endpoints only, since a port has no DVSEC 0."},
      {"14.8.2", "Device capabilities", device_capabilities},
      {"14.8.3", "DOE capabilities", doe_capabilities},
      {"14.8.4", "Header of the device's DVSEC", dvsec_header<kEndpoints, kDeviceDvsec, 1, 0x38>,
       "By the criteria of CXL 2.0, whose DVSEC the model has. CXL 3.1 wants revision 2, with a length of "
       "3Ch."},
      {"14.8.5", "DVSEC CXL Capability", cxl_capability},
      {"14.8.6", "DVSEC CXL Control", cxl_control},
      {"14.8.7", "DVSEC CXL Lock", cxl_lock},
      {"14.8.8", "DVSEC CXL Capability2", cxl_capability2},
      {"14.8.9", "Non-CXL Function Map DVSEC", function_map},
      {"14.8.10", "Header of the Extensions DVSEC for ports", dvsec_header<kPorts, kPortExtensions, 0, 0x28>},
      {"14.8.11", "Port Control Override", port_control_override, "On a switch's downstream port only."},
      {"14.8.12", "Header of the GPF DVSEC for ports", dvsec_header<kFacingDown, kGpfPort, 0, 0x10>},
      {"14.8.13", "GPF port Phase 1 Control", gpf_time_scale<kFacingDown, kGpfPort, 0x0C>},
      {"14.8.14", "GPF port Phase 2 Control", gpf_time_scale<kFacingDown, kGpfPort, 0x0E>},
      {"14.8.15", "Header of the GPF DVSEC for devices", dvsec_header<kMemoryDevices, kGpfDevice, 0, 0x10>},
      {"14.8.16", "GPF device Phase 2 Duration", gpf_time_scale<kMemoryDevices, kGpfDevice, 0x0A>},
      {"14.8.17", "Header of the Flex Bus Port DVSEC", dvsec_header < kPorts | kEndpoints, kFlexBus, 2,
       0x20 > },
      {"14.8.18", "Flex Bus Port Capability", flex_bus_capability},
      {"14.8.19", "Register Locator", register_locator},
      {"14.8.20", "Header of the MLD DVSEC", mld_header},
      {"14.8.21", "Number of LDs supported", lds_supported},
      {"14.8.22", "Table Access DOE", table_access},
      {"14.8.23", "Class code", class_code,
       "On a Type 3 device. A Type 2 device has the class code of an accelerator."},
  };
}

}  // namespace flitlab::compliance
