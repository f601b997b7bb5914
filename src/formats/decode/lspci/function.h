#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/decode/kinds/words.h"
#include "formats/decode/record.h"
#include "regs/pci.h"

namespace flitlab::formats::decode::lspci {

/// A configuration space, of which a dump may hold only a part.
class Space {
 public:
  void set(std::size_t offset, std::uint8_t byte) {
    bytes_[offset] = byte;
    known_.set(offset);
  }
  /// None unless all four bytes are there.
  [[nodiscard]] std::optional<std::uint32_t> dword(std::size_t offset) const;
  [[nodiscard]] std::size_t known_bytes() const { return known_.count(); }

 private:
  std::array<std::uint8_t, regs::pci::kConfigSpaceBytes> bytes_{};
  std::bitset<regs::pci::kConfigSpaceBytes> known_;
};

using Register = std::optional<std::uint32_t>;

/// What a dump says of a function and its link. What it does not say is unset.
struct Function {
  Record record;  ///< With the fields and the problems found so far.
  std::string name;
  std::optional<FunctionAddress> address;
  Register secondary_bus;

  /// Whether the lists were seen to their ends, so that what is not in them is not there.
  bool all_capabilities = false;
  bool all_extended = false;

  // The PCI Express capability. Speeds are codes, from 1 for 2.5 GT/s.
  Register port_type;
  Register max_speed;
  Register max_width;
  Register speed;
  Register width;
  Register target_speed;
  bool reports_active = false;
  std::optional<bool> active;  ///< Of a port that reports it.
  bool disabled = false;
  std::optional<bool> flit_mode;
  bool flit_mode_disabled = false;
  unsigned retimers = 0;

  // The 32.0 GT/s capability.
  Register usage_selected;
  std::optional<bool> modified_received;

  // The Flex Bus Port DVSEC, each register from bit 0.
  Register flex_revision;
  Register flex_capability;
  Register flex_control;
  Register flex_status;
  Register partner_offer;  ///< In the order of a Modified TS.

  // The device's DVSEC, as whole DWORDs.
  Register device_capability;
  Register device_control;
  Register range_size_low;

  std::uint64_t aer_causes = 0;  ///< As regs::aer::Causes.
};

/// Follows the lists of capabilities. What it finds replaces what lspci's text said.
void read_space(const Space& space, Function& function);
/// False if it is no line of `lspci -vv` that we use.
bool read_text(std::string_view line, Function& function);
/// Finishes the record. `partner` is the other end of the link, if the dump has it.
void explain(const Function& function, const Function* partner, Record& record);

/// On the host's side of its link.
bool is_downstream_port(const Function& function);

}  // namespace flitlab::formats::decode::lspci
