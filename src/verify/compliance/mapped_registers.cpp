// §14.13: memory-mapped registers.

#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"

namespace flitlab::compliance {
namespace {

constexpr unsigned kHdmCapability = 5;

enum class Duts : std::uint8_t { kAll, kDecoding, kRootPortAlone };

void on_components(Trial& trial, Duts duts, const std::function<void(const Registers&)>& steps) {
  Bench bench{trial, kSwitched};
  const Software software{bench};
  const auto take = [&](std::string_view name, const Registers& dut) {
    trial.begin_case(name);
    steps(dut);
  };
  if (duts != Duts::kDecoding) take("root port", software.port());
  if (duts == Duts::kAll) take("downstream port", software.port_above("dut"));
  if (duts == Duts::kRootPortAlone) return;
  take("upstream port", software.below());
  take("device", software.device());
}

void expect_version(Trial& trial, std::uint32_t header, unsigned id, unsigned version) {
  trial.expect(header != 0, "it has the capability {:04X}h", id);
  trial.expect(bits(header, 19, 16) == version, "its version is {}, but it is {}", version,
               bits(header, 19, 16));
}

void array_header(Trial& trial) {
  on_components(trial, Duts::kAll, [&](const Registers& dut) {
    const std::uint32_t header = dut.load(dut.block(1).value_or(0) + 0x1000);
    trial.expect(bits(header, 23, 0) == 0x11'0001, "its ID and both its versions are 1, but it reads {:08X}h",
                 header);
  });
}

template <Duts Where, unsigned Id, unsigned Version>
void array_element(Trial& trial) {
  on_components(trial, Where,
                [&](const Registers& dut) { expect_version(trial, dut.capability_header(Id), Id, Version); });
}

void no_security(Trial& trial) {
  trial.skip("The model has no security policies, and so no such capability.");
}
void no_ide(Trial& trial) { trial.skip("The model has no link encryption, and so no such capability."); }
void no_secondary_mailbox(Trial& trial) {
  trial.skip("The mailbox is optional, and the model has only the primary one.");
}

void decoder_capability(Trial& trial) {
  on_components(trial, Duts::kDecoding, [&](const Registers& dut) {
    const std::uint32_t capability = dut.load(dut.capability(kHdmCapability));
    trial.expect(bits(capability, 3, 0) < 0xD, "Decoder Count is below Dh");
    trial.expect(bits(capability, 7, 4) < 9, "Target Count is below 9");
  });
}

/// Two ways, at `base` in units of 4 GiB. A device has its DPA skip where a switch has its targets.
void expect_commit(Trial& trial, const Registers& dut, unsigned index, std::uint32_t base,
                   std::uint32_t size) {
  const bool is_switch = bits(dut.read(0x0C), 22, 16) == 1;
  const unsigned decoder = dut.capability(kHdmCapability) + 0x10 + 0x20 * index;
  constexpr std::uint32_t kTwoWays = 0x1010;
  constexpr std::uint32_t kCommit = 1U << 9U;
  dut.store(decoder + 0x04, base);
  dut.store(decoder + 0x08, size);
  if (is_switch) dut.store(decoder + 0x14, 0x0301);
  dut.store(decoder + 0x10, kTwoWays);
  trial.expect(!has_bit(dut.load(decoder + 0x10), 10), "decoder {} is not committed beforehand", index);
  dut.store(decoder + 0x10, kTwoWays | kCommit);
  trial.expect(bits(dut.load(decoder + 0x10), 11, 10) == 0b01,
               "decoder {} sets Committed, and not Error Not Committed", index);
}

void decoder_commit(Trial& trial) {
  on_components(trial, Duts::kDecoding, [&](const Registers& dut) {
    expect_commit(trial, dut, 0, 1, 1U << 30U);
    expect_commit(trial, dut, 1, 2, 1U << 30U);
  });
}

void zero_size_commit(Trial& trial) {
  on_components(trial, Duts::kDecoding, [&](const Registers& dut) { expect_commit(trial, dut, 0, 1, 0); });
}

/// `steps` get a reader of the CXL device registers.
void in_device_registers(Trial& trial, const std::function<void(const ConfigReader&)>& steps) {
  Bench bench{trial, kDirect};
  const Registers dut = Software{bench}.device();
  const std::optional<unsigned> base = dut.block(3);
  if (trial.expect(base.has_value(), "the Register Locator names the device registers"))
    steps([&](unsigned offset) { return dut.load(*base + offset); });
}

void device_array(Trial& trial) {
  in_device_registers(trial, [&](const ConfigReader& read) {
    trial.expect(bits(read(0), 23, 0) == 0x01'0000, "its ID is 0 and its version 1");
    trial.expect(bits(read(4), 15, 0) > 0, "it lists capabilities");
  });
}

template <unsigned Id>
void device_capability(Trial& trial) {
  in_device_registers(trial, [&](const ConfigReader& read) {
    std::uint32_t found = 0;
    for (unsigned element = bits(read(4), 15, 0); element > 0 && found == 0; --element) {
      if (const std::uint32_t header = read(0x10 * element); bits(header, 15, 0) == Id) found = header;
    }
    expect_version(trial, found, Id, 1);
  });
}

}  // namespace

Tests mapped_register_tests() {
  return {
      {"14.13.1", "CXL capability header", array_header},
      {"14.13.2", "RAS capability header", array_element<Duts::kAll, 2, 2>},
      {"14.13.3", "Security capability header", no_security},
      {"14.13.4", "Link capability header", array_element<Duts::kAll, 4, 2>},
      {"14.13.5", "HDM Decoder capability header", array_element<Duts::kDecoding, kHdmCapability, 3>},
      {"14.13.6", "Extended Security capability header", no_security},
      {"14.13.7", "IDE capability header", no_ide},
      {"14.13.8", "HDM Decoder Capability register", decoder_capability},
      {"14.13.9", "HDM decoder commit", decoder_commit},
      {"14.13.10", "HDM decoder commit with size zero", zero_size_commit},
      {"14.13.11", "Snoop Filter capability header", array_element<Duts::kRootPortAlone, 8, 1>},
      {"14.13.12", "Device Capabilities Array register", device_array},
      {"14.13.13", "Device Status capability header", device_capability<1>},
      {"14.13.14", "Primary Mailbox capability header", device_capability<2>},
      {"14.13.15", "Secondary Mailbox capability header", no_secondary_mailbox},
      {"14.13.16", "Memory Device Status capability header", device_capability<0x4000>},
  };
}

}  // namespace flitlab::compliance
