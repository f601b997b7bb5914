#include "serve/guest/acpi.h"

#include <numeric>

#include "regs/pci.h"
#include "serve/guest/aml.h"

namespace flitlab::serve {
namespace {

using aml::field;
using aml::join;
using host::AddressMap;

/// ACPI 6.5 §5.2.6.
Bytes acpi_table(std::string_view signature, std::uint8_t revision, const Bytes& body) {
  constexpr std::size_t kHeaderBytes = 36;
  constexpr std::size_t kChecksum = 9;
  Bytes table = join({aml::characters(signature),
                      field(kHeaderBytes + body.size(), 4),
                      {revision, 0},
                      aml::characters("FLITLB"),
                      aml::characters("FLITLAB "),
                      field(1, 4),
                      aml::characters("FLIT"),
                      field(1, 4),
                      body});
  table[kChecksum] = static_cast<std::uint8_t>(0U - std::accumulate(table.begin(), table.end(), 0U));
  return table;
}

enum class CedtType : std::uint8_t { kChbs, kCfmws, kCxims };

Bytes cedt_structure(CedtType type, const Bytes& body) {
  return join({{raw(type), 0}, field(4 + body.size(), 2), body});
}

Bytes chbs(std::size_t index, const AddressMap::HostBridge& bridge) {
  constexpr unsigned kVirtualHierarchy = 1;
  return cedt_structure(CedtType::kChbs, join({field(index + 1, 4), field(kVirtualHierarchy, 4), field(0, 4),
                                               field(bridge.component_registers.base, 8),
                                               field(bridge.component_registers.size, 8)}));
}

Bytes cfmws(const AddressMap::Window& window) {
  constexpr unsigned kHostOnlyVolatile = 0b0110;  // Window Restrictions.
  const regs::Interleave& interleave = window.range.interleave;
  Bytes body = join({field(0, 4), field(raw(window.range.base), 8), field(window.range.size, 8),
                     field(interleave.iw(), 1), field(window.xor_maps.empty() ? 0 : 1, 1), field(0, 2),
                     field(interleave.ig(), 4), field(kHostOnlyVolatile, 2), field(/*QTG ID*/ 0, 2)});
  for (const std::size_t bridge : window.targets) body = join({body, field(bridge + 1, 4)});
  return cedt_structure(CedtType::kCfmws, body);
}

Bytes cxims(const AddressMap::Window& window) {
  Bytes body = join({field(0, 2), field(window.range.interleave.ig(), 1), field(window.xor_maps.size(), 1)});
  for (const std::uint64_t map : window.xor_maps) body = join({body, field(map, 8)});
  return cedt_structure(CedtType::kCxims, body);
}

/// ACPI0017. Its _INI programs the forwarding device through the ECAM of QEMU's own segment.
Bytes cxl_root(std::span<const Aperture> apertures) {
  namespace pci = regs::pci;
  constexpr std::uint64_t kQ35Ecam = 0xB000'0000;
  constexpr unsigned kHiddenFromUsers = 0x0B;
  std::vector<std::string> header;
  for (unsigned offset = 0; offset < pci::kBar0 + 6 * 4; offset += 4)
    header.push_back(fmt::format("CF{:02X}", offset));
  Bytes program;
  const auto write = [&](unsigned offset, std::uint64_t value) {
    program = join({program, aml::store(aml::integer(value & 0xFFFF'FFFF), header[offset / 4])});
  };
  for (const Aperture& aperture : apertures) {
    write(pci::kBar0 + 4 * aperture.bar, aperture.range.base);
    if (aperture.wide) write(pci::kBar0 + 4 * aperture.bar + 4, aperture.range.base >> 32U);
  }
  write(pci::kCommandStatus, pci::kMemorySpaceEnable.mask() | pci::kBusMasterEnable.mask());
  return aml::device("CXLM", join({aml::name("_HID", aml::string("ACPI0017")),
                                   aml::name("_STA", aml::integer(kHiddenFromUsers)),
                                   aml::dwords_at("FWDC", kQ35Ecam + (kForwarderSlot << 15U), header),
                                   aml::method("_INI", 0, program)}));
}

/// ACPI0016, in the NUMA node of the RAM. Its _OSC grants whatever is asked for (CXL 3.1 §9.18.2).
Bytes host_bridge(std::size_t index, const AddressMap::HostBridge& bridge) {
  const auto buses = static_cast<unsigned>(bridge.ecam.size >> 20U);
  return aml::device(
      fmt::format("CX{:02X}", index + 1),
      join({aml::name("_HID", aml::string("ACPI0016")),
            aml::name("_CID", aml::package({aml::string("PNP0A08"), aml::string("PNP0A03")})),
            aml::name("_UID", aml::integer(index + 1)), aml::name("_SEG", aml::integer(index + 1)),
            aml::name("_PXM", aml::integer(0)), aml::name("_BBN", aml::integer(0)),
            aml::name("_CBA", aml::integer(bridge.ecam.base)),
            aml::name("_CRS", aml::resources({aml::bus_window(buses), aml::memory_window(bridge.bars, false),
                                              aml::memory_window(bridge.prefetchable_bars, true)})),
            aml::method("_OSC", 4, aml::give_back(aml::argument(3)))}));
}

/// Linux uses no ECAM that the motherboard has not reserved.
Bytes reserved_ecam() {
  return aml::device("CXLR",
                     join({aml::name("_HID", aml::string("PNP0C02")), aml::name("_UID", aml::string("CXL")),
                           aml::name("_CRS", aml::resources({aml::fixed_memory(AddressMap::kEcam)}))}));
}

}  // namespace

Bytes make_cedt(const AddressMap& map) {
  Bytes body;
  for (std::size_t i = 0; i < map.bridges.size(); ++i) body = join({body, chbs(i, map.bridges[i])});
  for (const AddressMap::Window& window : map.windows)
    body = join({body, cfmws(window), window.xor_maps.empty() ? Bytes{} : cxims(window)});
  return acpi_table("CEDT", 1, body);
}

Bytes make_ssdt(const AddressMap& map, std::span<const Aperture> apertures) {
  Bytes devices = join({cxl_root(apertures), reserved_ecam()});
  for (std::size_t i = 0; i < map.bridges.size(); ++i)
    devices = join({devices, host_bridge(i, map.bridges[i])});
  return acpi_table("SSDT", 2, aml::system_bus(devices));
}

}  // namespace flitlab::serve
