#include <bitset>

#include "base/bytes.h"
#include "formats/decode/lspci/function.h"
#include "link/phy/register_fields.h"
#include "link/phy/registers.h"
#include "regs/aer.h"
#include "regs/cxl.h"

namespace flitlab::formats::decode::lspci {
namespace {

namespace pci = regs::pci;
namespace cxl = regs::cxl;
namespace fields = phy::register_fields;

constexpr Field kExpressVersion{"Capability Version", 16, 4};
constexpr Field kLowerHalf{"Flex Bus Port Control", 0, 16};
constexpr Field kModifiedTsData{"Received Modified TS Data Phase1", 0, 24};
constexpr unsigned kReceivedPhase1 = 0x10;
constexpr unsigned kPl32Control = 0x08;
constexpr unsigned kPl32Status = 0x0C;
constexpr unsigned kHeaderBytes = 0x40;

constexpr auto kCapabilityNames = std::to_array<Named>({{pci::kPowerManagementId, "Power Management"},
                                                        {pci::kMsiId, "MSI"},
                                                        {0x09, "Vendor-Specific"},
                                                        {0x0D, "Subsystem ID"},
                                                        {pci::kExpressId, "PCI Express"},
                                                        {0x11, "MSI-X"}});
constexpr auto kExtendedNames = std::to_array<Named>({{pci::kAerId, "AER"},
                                                      {pci::kSerialNumberId, "Serial Number"},
                                                      {0x0B, "Vendor-Specific"},
                                                      {0x0D, "ACS"},
                                                      {0x0E, "ARI"},
                                                      {0x19, "Secondary PCI Express"},
                                                      {0x1D, "DPC"},
                                                      {pci::kDvsecCapabilityId, "DVSEC"},
                                                      {0x25, "Data Link Feature"},
                                                      {0x26, "Physical Layer 16.0 GT/s"},
                                                      {0x27, "Lane Margining"},
                                                      {pci::kPhysicalLayer32Id, "Physical Layer 32.0 GT/s"},
                                                      {0x2E, "DOE"},
                                                      {0x30, "IDE"},
                                                      {0x31, "Physical Layer 64.0 GT/s"}});
constexpr auto kDvsecNames = std::to_array<Named>({{raw(cxl::Dvsec::kDevice), "CXL Device"},
                                                   {2, "Non-CXL Function Map"},
                                                   {raw(cxl::Dvsec::kPortExtensions), "CXL Port Extensions"},
                                                   {raw(cxl::Dvsec::kGpfPort), "GPF Port"},
                                                   {raw(cxl::Dvsec::kGpfDevice), "GPF Device"},
                                                   {raw(cxl::Dvsec::kFlexBus), "Flex Bus Port"},
                                                   {raw(cxl::Dvsec::kRegisterLocator), "Register Locator"},
                                                   {raw(cxl::Dvsec::kMld), "MLD"}});

/// One capability's registers. Those beyond its length are not there.
struct Structure {
  const Space& space;
  std::size_t base = 0;
  std::size_t length = pci::kConfigSpaceBytes;

  [[nodiscard]] Register dword(unsigned offset) const {
    return offset + 4 <= length ? space.dword(base + offset) : std::nullopt;
  }
  /// Leaves `into` alone if the dump lacks the register.
  template <typename T>
  void read(unsigned offset, const Field& field, T& into) const {
    if (const Register word = dword(offset)) into = static_cast<std::uint32_t>(field.get(*word));
  }
  void flag(unsigned offset, const Field& field, auto& into) const {
    if (const Register word = dword(offset)) into = field.get(*word) != 0;
  }
};

void read_express(const Structure& express, Function& function) {
  express.read(0, pci::kPortType, function.port_type);
  express.read(pci::kLinkCapabilities, fields::kMaxSpeed, function.max_speed);
  express.read(pci::kLinkCapabilities, fields::kMaxWidth, function.max_width);
  express.read(pci::kLinkControlStatus, fields::kCurrentSpeed, function.speed);
  express.read(pci::kLinkControlStatus, phy::kNegotiatedWidth, function.width);
  express.flag(pci::kLinkControlStatus, pci::kLinkDisable, function.disabled);
  express.flag(pci::kLinkControlStatus, fields::kFlitModeDisable, function.flit_mode_disabled);
  express.flag(pci::kLinkCapabilities, pci::kLinkActiveReporting, function.reports_active);
  if (function.reports_active) express.flag(pci::kLinkControlStatus, pci::kLinkActive, function.active);
  if (kExpressVersion.get(*express.dword(0)) < 2) {
    function.flit_mode = false;
    return;
  }
  express.read(pci::kLinkControlStatus2, phy::kTargetSpeed, function.target_speed);
  express.flag(pci::kLinkControlStatus2, pci::kFlitModeStatus, function.flit_mode);
  if (const Register status = express.dword(pci::kLinkControlStatus2))
    function.retimers =
        fields::kTwoRetimers.get(*status) != 0 ? 2 : static_cast<unsigned>(fields::kRetimer.get(*status));
}

void read_flex_bus(const Structure& dvsec, std::uint32_t revision, Function& function) {
  function.flex_revision = revision;
  dvsec.read(pci::kDvsecHeader2, fields::kUpperHalf, function.flex_capability);
  dvsec.read(cxl::kFlexBusControlStatus, kLowerHalf, function.flex_control);
  dvsec.read(cxl::kFlexBusControlStatus, fields::kUpperHalf, function.flex_status);
  if (revision > 0) dvsec.read(kReceivedPhase1, kModifiedTsData, function.partner_offer);
  if (dvsec.length < kReceivedPhase1) {
    function.record.error("the Flex Bus Port DVSEC has length {:X}h, and the least is {:X}h", dvsec.length,
                          kReceivedPhase1);
  } else if (!function.flex_status) {
    function.record.error("the dump is too short: it ends within the Flex Bus Port DVSEC");
  }
}

void read_dvsec(const Structure& capability, Node& entry, Function& function) {
  const Register first = capability.dword(pci::kDvsecHeader1);
  const Register second = capability.dword(pci::kDvsecHeader2);
  if (!first || !second) {
    function.record.error("the dump is too short: it ends within the DVSEC at {:X}h", capability.base);
    return;
  }
  const std::uint64_t id = pci::kDvsecId.get(*second);
  const auto revision = static_cast<std::uint32_t>(pci::kDvsecRevision.get(*first));
  entry.hex("vendor", pci::kDvsecVendor.get(*first), 4);
  entry.number("dvsec_id", id);
  entry.number("revision", revision);
  if (pci::kDvsecVendor.get(*first) != cxl::kVendor) return;
  if (const std::string_view name = name_of(kDvsecNames, id); !name.empty()) entry.find("name")->value = name;
  const Structure dvsec{capability.space, capability.base, pci::kDvsecLength.get(*first)};
  if (id == raw(cxl::Dvsec::kFlexBus)) read_flex_bus(dvsec, revision, function);
  if (id != raw(cxl::Dvsec::kDevice)) return;
  function.device_capability = second;
  function.device_control = dvsec.dword(cxl::kDeviceControl);
  function.range_size_low = dvsec.dword(cxl::kRangeSizeLow);
}

void read_extended(const Structure& capability, std::uint64_t id, Node& entry, Function& function) {
  if (id == pci::kDvsecCapabilityId) read_dvsec(capability, entry, function);
  if (id == pci::kPhysicalLayer32Id) {
    capability.read(kPl32Control, fields::kUsageSelected, function.usage_selected);
    capability.flag(kPl32Status, fields::kModifiedReceived, function.modified_received);
  }
  if (id == pci::kAerId) {
    function.aer_causes = capability.dword(regs::aer::kUncorrectableStatus).value_or(0) |
                          std::uint64_t{capability.dword(regs::aer::kCorrectableStatus).value_or(0)} << 32U;
  }
}

/// Returns where the next one is.
std::size_t read_capability(const Space& space, std::size_t at, bool extended, Node& entry,
                            Function& function) {
  const std::uint32_t header = *space.dword(at);
  const std::uint64_t id = (extended ? pci::kExtendedId : pci::kCapabilityId).get(header);
  const std::string_view name = extended ? name_of(kExtendedNames, id) : name_of(kCapabilityNames, id);
  entry.hex("offset", at);
  entry.text("name", name.empty() ? fmt::format("ID {:02X}h", id) : std::string{name});
  if (extended) read_extended({space, at}, id, entry, function);
  if (!extended && id == pci::kExpressId) read_express({space, at}, function);
  return (extended ? pci::kNextExtended : pci::kNextCapability).get(header);
}

/// False if the list could not be followed to its end.
bool follow_list(const Space& space, std::size_t at, bool extended, Node& list, Function& function) {
  const std::string_view which = extended ? "extended capabilities" : "capabilities";
  std::bitset<pci::kConfigSpaceBytes> visited;
  for (at &= ~std::size_t{3}; at != 0; at &= ~std::size_t{3}) {
    const Register header = space.dword(at);
    if (at < (extended ? pci::kFirstExtended : kHeaderBytes)) {
      function.record.error("the list of {} points to {:X}h, which is outside their space", which, at);
    } else if (visited.test(at)) {
      function.record.error("the list of {} loops back to {:X}h, and what it would lead to is not seen",
                            which, at);
    } else if (!header) {
      function.record.error(
          "the dump is too short to tell whether this is a CXL link: it has {} bytes, and lacks the {} at "
          "{:X}h. "
          "Run lspci -xxxx as root",
          space.known_bytes(), which, at);
    } else if (*header == 0xFFFF'FFFF) {
      function.record.error(
          "the {} read as all ones at {:X}h, so that part of the space could not be reached", which, at);
    } else if (extended && *header == 0) {
      return true;
    } else {
      visited.set(at);
      at = read_capability(space, at, extended, list.object({}), function);
      continue;
    }
    return false;
  }
  return true;
}

}  // namespace

std::optional<std::uint32_t> Space::dword(std::size_t offset) const {
  for (std::size_t at = offset; at < offset + 4; ++at) {
    if (at >= known_.size() || !known_.test(at)) return std::nullopt;
  }
  return load<std::uint32_t>(ByteView{bytes_}.subspan(offset));
}

void read_space(const Space& space, Function& function) {
  Record& record = function.record;
  const Structure header{space};
  const Register ids = header.dword(pci::kIds);
  const Register status = header.dword(pci::kCommandStatus);
  const Register pointer = header.dword(pci::kCapabilitiesPointer);
  record.fields.number("bytes", space.known_bytes());
  if (ids && pci::kVendorId.get(*ids) == pci::kVendorId.max()) {
    record.error("the function reads as all ones: it did not answer, so its link is down or it is gone");
    return;
  }
  if (ids) {
    record.fields.hex("vendor_id", pci::kVendorId.get(*ids), 4);
    record.fields.hex("device_id", pci::kDeviceId.get(*ids), 4);
  }
  if (const Register word = header.dword(pci::kClassRevision))
    record.fields.hex("class", pci::kClassCode.get(*word), 6);
  if (pci::kHeaderLayout.get(header.dword(pci::kHeaderType).value_or(0)) == 1)
    header.read(pci::kBusNumbers, pci::kSecondaryBus, function.secondary_bus);

  // Text may have told of the lists already, and then a short dump beside it loses nothing.
  const bool told = function.all_extended;
  const std::size_t problems = record.problems.size();
  Node list{.type = Node::Type::kList};
  if (!status || !pointer) {
    record.error("the dump is too short: it lacks part of the first 64 bytes. Run lspci -xxxx as root");
  } else {
    function.all_capabilities =
        pci::kCapabilitiesList.get(*status) == 0 || follow_list(space, *pointer % 256, false, list, function);
  }
  if (space.dword(pci::kFirstExtended) ? function.port_type || !function.all_capabilities
                                       : function.port_type && function.all_capabilities)
    function.all_extended = follow_list(space, pci::kFirstExtended, true, list, function) && record.ok();
  if (told && !space.dword(pci::kFirstExtended)) {
    record.problems.resize(problems);
    function.all_extended = true;
  }
  record.fields.adopt("capabilities", std::move(list));
}

}  // namespace flitlab::formats::decode::lspci
