#pragma once

#include <cstdint>
#include <optional>

#include "link/phy/config.h"
#include "link/phy/ltssm.h"
#include "link/phy/settings.h"
#include "regs/port_registers.h"

namespace flitlab::phy {

// In Link Control and in Link Control 2 (PCIe 6.2 §7.5.3.7, §7.5.3.19). A fault plan writes these too.
inline constexpr Field kLinkDisable{"Link Disable", 4, 1};
inline constexpr Field kTargetSpeed{"Target Link Speed", 0, 4};
inline constexpr Field kNegotiatedWidth{"Negotiated Link Width", 20, 6};  ///< In Link Status.
constexpr unsigned speed_code(Rate rate) { return raw(rate) + 1U; }

/// The registers that steer training and report it. They start as firmware would leave them for the offer.
class Registers {
 public:
  /// The sticky bits of Flex Bus Port Status, by number (CXL 3.1 §8.2.1.3.3).
  enum class Error : std::uint8_t {
    kEvenHalfFailed = 7,
    kCorrectableId = 8,
    kUncorrectableId = 9,
    kUnexpectedId = 10,
    kRetimerMismatch = 11,
    kPhase2Mismatch = 12,
  };

  Registers(Role role, unsigned port_number, const Offer& offer);

  [[nodiscard]] std::uint32_t read(regs::PortRegister which, const Ltssm& ltssm) const;
  /// True if the write sets Retrain Link.
  bool write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask);

  void log(Error error) { errors_ |= 1U << raw(error); }
  /// The rate or width has changed, or a retraining that software asked for is done.
  void log_bandwidth_change();

  // What firmware does.
  void describe_board(bool common_clock, unsigned retimers);
  /// Before it hands over, it bars CXL 1.1 hot-add (CXL 3.1 §6.4.1.2).
  void finish_boot();
  void disable_negotiation();

  [[nodiscard]] Settings settings() const;
  [[nodiscard]] Role role() const { return role_; }
  /// What the port was asked to offer, and that less what its role and its generation rule out.
  [[nodiscard]] const Offer& asked() const { return asked_; }
  [[nodiscard]] const Offer& offer() const { return offer_; }

 private:
  [[nodiscard]] bool downstream() const { return is_downstream(role_); }
  [[nodiscard]] std::uint32_t link_capabilities() const;
  [[nodiscard]] std::uint32_t link_status(const Ltssm& ltssm) const;
  [[nodiscard]] std::uint32_t flex_bus_capability() const;
  [[nodiscard]] std::uint32_t flex_bus_status(const Ltssm& ltssm) const;
  [[nodiscard]] std::uint32_t modified_ts_data2(const std::optional<wire::ModifiedFields>& fields,
                                                const Ltssm& ltssm) const;

  Role role_;
  unsigned port_number_;
  Offer asked_;
  Offer offer_;
  bool slot_clock_ = true;

  std::uint32_t link_control_ = 0;
  std::uint32_t link_control2_;
  std::uint32_t pl32_control_;
  std::uint32_t flex_bus_control_;
  std::uint32_t flex_bus_control2_;
  std::uint32_t errors_ = 0;
  bool bandwidth_changed_ = false;
};

}  // namespace flitlab::phy
