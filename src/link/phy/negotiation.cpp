#include "link/phy/negotiation.h"

namespace flitlab::phy {
namespace {

namespace flex = wire::flex;
using wire::ModifiedFields;
using Status = ModifiedFields::Status;
using Usage = ModifiedFields::Usage;

constexpr bool has(std::uint32_t bits, std::uint32_t bit) { return (bits & bit) != 0; }

constexpr unsigned nops_needed(std::uint32_t bits) {
  const std::uint64_t info = flex::kNopHint.get(bits);
  return info == 0b01 ? 1 : info == 0b11 ? 2 : 0;
}

}  // namespace

Negotiation::Negotiation(const Settings& settings, bool flit_mode, unsigned retimers)
    : settings_{settings},
      flit_mode_{flit_mode},
      retimers_{has(settings.flex, flex::kVh) ? retimers : settings.declared_retimers},
      phase1_{.usage = Usage::kAlternateProtocol} {
  if (is_downstream(settings.role)) {
    phase1_.common_clock = settings.common_clock;
    phase1_.vendor = wire::kCxlVendorId;
    phase1_.flex = settings.flex;
  }
}

void Negotiation::handle_phase1(const ModifiedFields& fields) {
  if (is_downstream(settings_.role)) {
    if (!partner_phase1_ && fields.status != Status::kNone) partner_phase1_ = fields;
    return;
  }
  partner_phase1_ = fields;
  if (fields.usage != Usage::kAlternateProtocol) return;
  // A switch cannot sit below a CXL 1.1 host (§6.4.1.2), or be a CXL 1.1 part itself (Table 6-12).
  const bool supported = fields.flex_bus() && (settings_.role != Role::kSwitchUpstream ||
                                               has(fields.flex & settings_.flex, flex::kVh));
  phase1_ = fields;
  phase1_.status = supported ? Status::kSupported : Status::kUnsupported;
  phase1_.flex = supported ? settings_.flex : 0;
}

void Negotiation::decide() {
  phase2_ = {};
  if (!partner_phase1_) {
    refusal_ = Refusal::kNoAnswer;
  } else if (partner_phase1_->status != Status::kSupported || !has(partner_phase1_->flex, flex::kIo)) {
    refusal_ = Refusal::kUnsupported;
  } else if (settings_.disable_rcd_training && !has(settings_.flex & partner_phase1_->flex, flex::kVh)) {
    refusal_ = Refusal::kRcdTrainingDisabled;
  } else {
    phase2_ = phase1_;
    phase2_.flex = choose_enables(partner_phase1_->flex);
  }
}

// Tables 6-11, 6-13 and 6-14.
std::uint32_t Negotiation::choose_enables(std::uint32_t answer) const {
  const std::uint32_t both = settings_.flex & answer;
  std::uint32_t enables = both & (flex::kIo | flex::kMem | flex::kCache);
  if (has(both, flex::kVh)) enables |= both & flex::kMld;
  if (!flit_mode_) {
    enables |= both & flex::kVh;
  } else {
    enables |= has(both, flex::kPbr) ? flex::kPbr : both & flex::kLatencyOptimized;
  }
  const bool retimers_aware = (retimers_ < 1 || has(answer, flex::kRetimer1Aware)) &&
                              (retimers_ < 2 || has(answer, flex::kRetimer2Aware));
  if (retimers_aware && settings_.common_clock) enables |= both & flex::kSyncBypass;
  return enables;
}

void Negotiation::handle_phase2(const ModifiedFields& fields) {
  phase2_ = {};
  if (!fields.flex_bus()) return;
  phase2_ = fields;
  phase2_.flex &= phase1_.flex;
  not_offered_ = fields.flex & ~phase1_.flex;
}

bool Negotiation::has_a_protocol() const {
  const bool partner_is_cxl_only =
      partner_phase1_ && has(partner_phase1_->flex, flex::kIo) && !has(partner_phase1_->flex, flex::kPcie);
  return cxl() || !partner_is_cxl_only;
}

void Negotiation::describe(Outcome& outcome) const {
  if (!cxl()) return;
  const std::uint32_t partner = partner_phase1_ ? partner_phase1_->flex : 0;
  outcome.mode = flit_mode_ || enabled(flex::kVh) ? Mode::kCxlVh : Mode::kCxlRcd;
  if (flit_mode_ && enabled(flex::kPbr)) outcome.flit = FlitFormat::kPbr;
  if (flit_mode_ && enabled(flex::kLatencyOptimized)) outcome.flit = FlitFormat::k256LatencyOptimized;
  outcome.sync_header_bypass = enabled(flex::kSyncBypass) && coding(outcome.rate) == wire::Coding::k128b130b;
  outcome.cache = enabled(flex::kCache);
  outcome.mem = enabled(flex::kMem);
  outcome.mld = enabled(flex::kMld);
  outcome.io_throttle = outcome.rate == Rate::k64 &&
                        has(is_downstream(settings_.role) ? partner : settings_.flex, flex::kIoThrottle);
  if (outcome.flit == FlitFormat::k256LatencyOptimized && nops_needed(settings_.flex) != 0) {
    outcome.nop_hint = nops_needed(partner);
  }
}

}  // namespace flitlab::phy
