#include "link/phy/registers.h"

#include <algorithm>
#include <array>

#include "link/phy/register_fields.h"

namespace flitlab::phy {
namespace {

namespace flex = wire::flex;
using regs::PortRegister;

using namespace register_fields;

constexpr std::uint32_t when(bool condition, std::uint32_t bits) { return condition ? bits : 0; }
constexpr std::uint32_t when(bool condition, const Field& field) { return when(condition, field.mask()); }
constexpr bool is_set(std::uint32_t word, const Field& field) { return field.get(word) != 0; }

void merge(std::uint32_t& word, std::uint32_t value, std::uint32_t mask) { word ^= (word ^ value) & mask; }

Offer possible(Offer offer, Role role) {
  if (offer.cxl && !offer.vh) offer.flit = FlitFormat::k68;  // CXL 1.1 knows no other.
  if (!offer.cxl) offer.pcie = true;
  // Table 6-11 and §8.2.1.3.2.
  if (!offer.vh || role == Role::kRootPort || role == Role::kSwitchUpstream) offer.mld = false;
  if (is_downstream(role)) offer.io_throttle = false;
  if (offer.rate < Rate::k32) offer.equalization = Equalization::kFull;
  return offer;
}

std::uint32_t flex_offer(const Offer& offer) {
  if (!offer.cxl) return 0;
  return flex::kIo | when(offer.mem, flex::kMem) | when(offer.cache, flex::kCache) |
         when(offer.vh, flex::kVh) | when(offer.mld, flex::kMld) |
         when(offer.sync_header_bypass, flex::kSyncBypass) |
         when(offer.flit == FlitFormat::k256LatencyOptimized, flex::kLatencyOptimized) |
         when(offer.flit == FlitFormat::kPbr, flex::kPbr);
}

bool equalized(const Ltssm& ltssm, Rate rate) { return ((ltssm.status().equalized >> raw(rate)) & 1) != 0; }

std::uint32_t link_status2(const Ltssm& ltssm) {
  return when(equalized(ltssm, Rate::k8), kEqualized8) | when(ltssm.status().retimers >= 1, kRetimer) |
         when(ltssm.status().retimers >= 2, kTwoRetimers) |
         when(ltssm.link_up() && ltssm.outcome().flit != FlitFormat::k68, kFlitModeStatus);
}

std::uint32_t pl32_status(const Ltssm& ltssm) {
  return when(equalized(ltssm, Rate::k32), kEqualized32) |
         when(ltssm.status().modified_received.has_value(), kModifiedReceived) |
         kReceivedBehavior.of(raw(ltssm.status().partner_behavior));
}

std::uint32_t modified_ts_data1(const std::optional<wire::ModifiedFields>& fields) {
  return fields ? fields->symbols_8_to_11() : 0;
}

std::uint32_t partner_offer(const Ltssm& ltssm) {
  const auto& fields = ltssm.negotiation().partner_phase1();
  return fields ? fields->flex : 0;
}

}  // namespace

Registers::Registers(Role role, unsigned port_number, const Offer& offer)
    : role_{role},
      port_number_{port_number},
      asked_{offer},
      offer_{possible(offer, role)},
      link_control2_{kTargetSpeed.of(speed_code(offer.rate))},
      pl32_control_{
          when(offer.cxl && offer.negotiate && downstream(), kUsageSelected.of(kAlternateProtocol))},
      flex_bus_control_{to_register(flex_offer(offer_))},
      flex_bus_control2_{when(offer.cxl && offer.nop_hint != 0, kNopHint)} {}

std::uint32_t Registers::read(PortRegister which, const Ltssm& ltssm) const {
  const Ltssm::Status& status = ltssm.status();
  switch (which) {
    case PortRegister::kLinkCapabilities: return link_capabilities();
    case PortRegister::kLinkControlStatus: return link_control_ | link_status(ltssm);
    case PortRegister::kLinkCapabilities2:
      return kSpeedsVector.of((1U << speed_code(offer_.rate)) - 1) | kRetimerDetection.mask();
    case PortRegister::kLinkControlStatus2: return link_control2_ | link_status2(ltssm);
    case PortRegister::kPl32Capabilities:
      return when(offer_.equalization != Equalization::kFull, kEqualizationBypass) |
             when(offer_.equalization == Equalization::kNone, kNoEqualization) | kUsagePcie.mask() |
             when(offer_.cxl, kUsageAlternate);
    case PortRegister::kPl32Control: return pl32_control_;
    case PortRegister::kPl32Status: return pl32_status(ltssm);
    case PortRegister::kReceivedModifiedTs1: return modified_ts_data1(status.modified_received);
    case PortRegister::kReceivedModifiedTs2: return modified_ts_data2(status.modified_received, ltssm);
    case PortRegister::kTransmittedModifiedTs1: return modified_ts_data1(status.modified_sent);
    case PortRegister::kTransmittedModifiedTs2: return modified_ts_data2(status.modified_sent, ltssm);
    case PortRegister::kFlexBusCapability: return kUpperHalf.of(flex_bus_capability());
    case PortRegister::kFlexBusControlStatus:
      return flex_bus_control_ | kUpperHalf.of(flex_bus_status(ltssm));
    case PortRegister::kFlexBusReceivedPhase1: return partner_offer(ltssm);
    case PortRegister::kFlexBusCapability2: return when(offer_.cxl && offer_.nop_hint != 0, kNopHint);
    case PortRegister::kFlexBusControl2: return flex_bus_control2_;
    case PortRegister::kFlexBusStatus2:
      return static_cast<std::uint32_t>(flex::kNopHint.get(partner_offer(ltssm)));
    default: return 0;
  }
}

bool Registers::write(PortRegister which, std::uint32_t value, std::uint32_t mask) {
  switch (which) {
    case PortRegister::kLinkControlStatus:
      merge(link_control_, value,
            mask & (kAspmControl.mask() | kCommonClock.mask() | when(downstream(), kLinkDisable) |
                    when(offer_.flit != FlitFormat::k68, kFlitModeDisable)));
      if (is_set(value & mask, kBandwidthManagement)) bandwidth_changed_ = false;
      return downstream() && is_set(value & mask, kRetrainLink);
    case PortRegister::kLinkControlStatus2: merge(link_control2_, value, mask & kTargetSpeed.mask()); break;
    case PortRegister::kPl32Control:
      merge(pl32_control_, value,
            mask & (kEqualizationBypass.mask() | kNoEqualization.mask() |
                    when(downstream() && offer_.cxl, kUsageSelected)));
      break;
    case PortRegister::kFlexBusControlStatus:
      if (downstream() && offer_.cxl) {
        merge(flex_bus_control_, value,
              mask & (to_register(flex_offer(offer_) & ~flex::kIo) | kDisableRcdTraining.mask() |
                      kRetimersPresent.mask()));
      }
      errors_ &= ~static_cast<std::uint32_t>(kUpperHalf.get(value & mask));
      break;
    case PortRegister::kFlexBusControl2:
      merge(flex_bus_control2_, value, mask & when(offer_.cxl && offer_.nop_hint != 0, kNopHint));
      break;
    default: break;
  }
  return false;
}

void Registers::log_bandwidth_change() { bandwidth_changed_ = downstream(); }

void Registers::describe_board(bool common_clock, unsigned retimers) {
  slot_clock_ = common_clock;
  kCommonClock.set(link_control_, common_clock ? 1 : 0);
  if (downstream() && offer_.cxl && !offer_.vh) kRetimersPresent.set(flex_bus_control_, (1U << retimers) - 1);
}

void Registers::finish_boot() {
  if (!offer_.cxl || offer_.rcd_hot_add) return;
  if (offer_.vh) {
    kDisableRcdTraining.set(flex_bus_control_, 1);
  } else {
    disable_negotiation();
  }
}

void Registers::disable_negotiation() { kUsageSelected.set(pl32_control_, 0); }

Settings Registers::settings() const {
  const bool negotiate =
      offer_.cxl && (!downstream() || kUsageSelected.get(pl32_control_) == kAlternateProtocol);
  std::uint32_t offered = to_wire(flex_bus_control_) | when(offer_.pcie, flex::kPcie) |
                          when(offer_.io_throttle, flex::kIoThrottle);
  if (is_set(flex_bus_control2_, kNopHint)) offered |= flex::kNopHint.of(offer_.nop_hint == 1 ? 0b01 : 0b11);
  const Equalization allowed = is_set(pl32_control_, kEqualizationBypass) ? Equalization::kFull
                               : is_set(pl32_control_, kNoEqualization)   ? Equalization::kBypass
                                                                          : Equalization::kNone;
  const std::uint64_t target =
      std::clamp<std::uint64_t>(kTargetSpeed.get(link_control2_), 1, speed_code(Rate::k64));
  return {
      .role = role_,
      .width = offer_.width,
      .rate = offer_.rate,
      .target_rate = static_cast<Rate>(target - 1),
      .lane_reversal = offer_.lane_reversal,
      // CXL in Flit Mode is always VH (Table 6-13).
      .flit_mode = offer_.flit != FlitFormat::k68 && !is_set(link_control_, kFlitModeDisable) &&
                   (!negotiate || (offered & flex::kVh) != 0),
      .equalization = std::min(offer_.equalization, allowed),
      .equalization_time = offer_.equalization_time,
      .l1_exit_latency = offer_.l1_exit_latency,
      .attempts = offer_.attempts,
      .link_disable = is_set(link_control_, kLinkDisable),
      .negotiate = negotiate,
      .claim_32 = offer_.claim_32,
      .flex = offered,
      .common_clock = is_set(link_control_, kCommonClock),
      .disable_rcd_training = is_set(flex_bus_control_, kDisableRcdTraining),
      .declared_retimers = static_cast<unsigned>(std::bit_width(kRetimersPresent.get(flex_bus_control_)))};
}

std::uint32_t Registers::link_capabilities() const {
  return kMaxSpeed.of(speed_code(offer_.rate)) | kMaxWidth.of(offer_.width) |
         when(downstream(), kActiveReporting.mask() | kBandwidthNotification.mask()) |
         kAspmOptionality.mask() | kPortNumber.of(port_number_);
}

std::uint32_t Registers::link_status(const Ltssm& ltssm) const {
  const Outcome outcome = ltssm.outcome();
  const bool training = ltssm.state() >= State::kLinkwidthStart && ltssm.state() < State::kL0;
  return kCurrentSpeed.of(speed_code(outcome.rate)) |
         kNegotiatedWidth.of(ltssm.link_up() ? outcome.width : 0) |
         when(downstream() && training, kLinkTraining) | when(slot_clock_, kSlotClock) |
         when(bandwidth_changed_, kBandwidthManagement);
}

std::uint32_t Registers::flex_bus_capability() const {
  return to_register(flex_offer(offer_) & ~flex::kSyncBypass);
}

std::uint32_t Registers::flex_bus_status(const Ltssm& ltssm) const {
  if (!ltssm.link_up()) return errors_;
  return errors_ | to_register(ltssm.negotiation().phase2().flex) |
         when(downstream() && (partner_offer(ltssm) & flex::kIoThrottle) != 0, kIoThrottle);
}

std::uint32_t Registers::modified_ts_data2(const std::optional<wire::ModifiedFields>& fields,
                                           const Ltssm& ltssm) const {
  // Not supported, disabled, failed, succeeded.
  const unsigned status = !offer_.cxl                   ? 0
                          : !ltssm.settings().negotiate ? 1
                          : ltssm.negotiation().cxl()   ? 3
                                                        : 2;
  return (fields ? fields->flex : 0) | kNegotiationStatus.of(status);
}

}  // namespace flitlab::phy
