// How a link came up, and why it fell short, from the registers of one end or of both.

#include <array>
#include <string>
#include <vector>

#include "formats/decode/kinds/aer_causes.h"
#include "formats/decode/kinds/flex.h"
#include "formats/decode/lspci/function.h"
#include "link/phy/register_fields.h"
#include "link/phy/registers.h"
#include "regs/cxl.h"

namespace flitlab::formats::decode::lspci {
namespace {

namespace flex = wire::flex;
namespace cxl = regs::cxl;
using phy::register_fields::to_wire;
using regs::pci::PortType;
using Sticky = phy::Registers::Error;

constexpr unsigned kIntegratedEndpoint = 9;
constexpr unsigned kEventCollector = 10;
constexpr unsigned kSpeed64 = phy::speed_code(wire::Rate::k64);
constexpr unsigned kSpeed8 = phy::speed_code(wire::Rate::k8);
constexpr unsigned kSpeed32 = phy::speed_code(wire::Rate::k32);

constexpr auto kPortTypes = std::to_array<Named>({{raw(PortType::kEndpoint), "endpoint"},
                                                  {1, "legacy endpoint"},
                                                  {raw(PortType::kRootPort), "root port"},
                                                  {raw(PortType::kUpstreamPort), "upstream port"},
                                                  {raw(PortType::kDownstreamPort), "downstream port"},
                                                  {7, "bridge to PCI"},
                                                  {8, "bridge from PCI"},
                                                  {kIntegratedEndpoint, "integrated endpoint"},
                                                  {kEventCollector, "event collector"}});
constexpr auto kStickyErrors = std::to_array<Named>(
    {{raw(Sticky::kEvenHalfFailed), "the even half of a latency-optimized flit failed its CRC"},
     {raw(Sticky::kCorrectableId), "one byte of a protocol ID was invalid"},
     {raw(Sticky::kUncorrectableId), "a protocol ID was invalid, and the link went to Recovery"},
     {raw(Sticky::kUnexpectedId), "a flit of a protocol that is not enabled was dropped"},
     {raw(Sticky::kRetimerMismatch),
      "the number of retimers changed during training, which rules out sync header bypass"},
     {raw(Sticky::kPhase2Mismatch),
      "the partner did not echo the features that were enabled, and training began again"}});
constexpr std::array<std::uint32_t, 7> kFeatures{
    flex::kVh, flex::kPbr, flex::kLatencyOptimized, flex::kSyncBypass, flex::kCache, flex::kMem, flex::kMld};

/// None for a reserved code.
std::optional<double> rate_of(Register speed) {
  if (!speed || *speed == 0 || *speed > kSpeed64 + 1) return std::nullopt;
  return gigatransfers(static_cast<wire::Rate>(*speed - 1));
}

/// A Flex Bus register in the order of a Modified TS, without the bits that its revision reserves.
Register features(const Function& port, Register word) {
  if (!word) return std::nullopt;
  const unsigned revision = port.flex_revision.value_or(2);
  return to_wire(*word) & ~((revision < 1 ? flex::kVh | flex::kMld : 0) |
                            (revision < 2 ? flex::kLatencyOptimized | flex::kPbr : 0));
}

bool has_bit(Register word, std::uint32_t mask) { return (word.value_or(0) & mask) != 0; }

bool is_cxl11(Register offer) { return has_bit(offer, flex::kIo) && !has_bit(offer, flex::kVh); }

bool disables_rcd(const Function& port) {
  return has_bit(port.flex_control, phy::register_fields::kDisableRcdTraining.mask());
}

class Link {
 public:
  Link(const Function& port, const Function* partner)
      : port_{port},
        partner_{partner},
        partner_name_{partner ? fmt::format("the partner {}", partner->name) : "the partner"},
        capable_{features(port, port.flex_capability)},
        control_{features(port, port.flex_control)},
        enabled_{features(port, port.flex_status)},
        offered_{port.partner_offer > 0U ? port.partner_offer
                 : partner               ? features(*partner, partner->flex_control)
                                         : std::nullopt} {}

  void write(Record& record) {
    Node& out = record.fields;
    const bool has_link = port_.port_type != kIntegratedEndpoint && port_.port_type != kEventCollector;
    const bool down = has_link && (port_.width == 0U || port_.active == false);
    const bool up = !down && (port_.width > 0U || has_bit(enabled_, flex::kIo));
    const std::string_view mode = down ? "" : find_mode(has_link);
    const std::string_view flit = down ? "" : find_flit(mode);
    const auto text = [&out](std::string_view field, std::string_view value) {
      value.empty() ? out.unknown(field) : out.text(field, value);
    };
    text("state", down ? "down" : up ? "up" : "");
    text("mode", mode);
    text("flit", flit);
    const std::optional<double> rate = up && has_link ? rate_of(port_.speed) : std::nullopt;
    rate ? out.real("rate", *rate) : out.unknown("rate");
    write_width_and_bypass(out, up && has_link, mode);

    explain(down, up && has_link, mode);
    record.kind = down ? "down" : mode.empty() ? "unknown" : mode;
    record.text = headline(down, mode, flit, rate);
    if (mode.empty() && !down && (port_.port_type ? !has_link : port_.all_capabilities) && record.ok()) {
      record.kind = "no link";
      record.text = "no link of its own";
    }
    Node& list = out.list("why");
    for (const std::string& sentence : why_) list.text({}, sentence);
    write_offers(out);
  }

 private:
  void write_width_and_bypass(Node& out, bool trained, std::string_view mode) const {
    (trained && port_.width) ? out.number("width", *port_.width) : out.unknown("width");
    mode == "pcie" || (mode.starts_with("cxl") && enabled_)
        ? out.truth("sync_header_bypass", has_bit(in_effect(), flex::kSyncBypass))
        : out.unknown("sync_header_bypass");
  }

  void explain(bool down, bool trained, std::string_view mode) {
    if (down) explain_down();
    if (enabled_ && mode.starts_with("cxl")) explain_features();
    if (mode == "pcie") explain_pcie();
    if (trained) explain_rate_and_width();
    explain_status();
  }

  [[nodiscard]] bool lacks_sync_headers() const {
    return rate_of(port_.speed) && (port_.speed < kSpeed8 || port_.speed > kSpeed32);
  }

  /// Sync header bypass stays enabled at rates that have no sync header.
  [[nodiscard]] std::uint32_t in_effect() const {
    return enabled_.value_or(0) & ~(lacks_sync_headers() ? flex::kSyncBypass : 0);
  }

  [[nodiscard]] std::optional<bool> flit_mode() const {
    if (port_.flit_mode) return port_.flit_mode;
    if (has_bit(enabled_, flex::kLatencyOptimized | flex::kPbr) || port_.speed >= kSpeed64) return true;
    if (has_bit(enabled_, flex::kVh) || (port_.flex_revision && *port_.flex_revision < 2)) return false;
    if (!has_bit(enabled_, flex::kIo)) return std::nullopt;
    // VH is offered in Flit Mode too, but never enabled (CXL 3.1 Table 6-11).
    if ((control_ && !has_bit(control_, flex::kVh)) || (offered_ && !has_bit(offered_, flex::kVh)))
      return false;
    return control_ && offered_ ? std::optional{true} : std::nullopt;
  }

  std::string_view find_mode(bool has_link) {
    if (!has_link && port_.device_capability && !enabled_) {
      why_.emplace_back(
          "a CXL 1.1 (RCD) device keeps its link's registers in its RCRB, which is not in the dump");
      return "cxl-rcd";
    }
    if (!enabled_) {
      const bool lacks_dvsec =
          port_.all_extended && !port_.flex_revision && !port_.flex_capability && !port_.flex_control;
      if (!has_link || !port_.port_type) return "";
      if (lacks_dvsec && !port_.device_capability &&
          (!port_.address || port_.address->function == 0 || is_downstream_port(port_)))
        return "pcie";
      if (lacks_dvsec)
        why_.emplace_back(
            "the link's mode is in the Flex Bus Port DVSEC, which only function 0 of a device has");
      return "";
    }
    if (!has_bit(enabled_, flex::kIo)) return "pcie";
    if (has_bit(enabled_, flex::kVh) || flit_mode() == true) return "cxl-vh";
    if (flit_mode() == false) return "cxl-rcd";
    why_.emplace_back(
        "it is CXL 1.1 (RCD) or has 256B flits: Link Status 2 would tell, so give the bytes of lspci -xxxx");
    return "";
  }

  [[nodiscard]] std::string_view find_flit(std::string_view mode) const {
    if (mode == "cxl-rcd") return "68b";
    if (mode.empty() || !flit_mode()) return "";
    if (!*flit_mode()) return "68b";
    return has_bit(enabled_, flex::kPbr)                ? "pbr"
           : has_bit(enabled_, flex::kLatencyOptimized) ? "256b-lopt"
                                                        : "256b";
  }

  [[nodiscard]] std::string headline(bool down, std::string_view mode, std::string_view flit,
                                     std::optional<double> rate) const {
    if (down) return "the link is down";
    std::string text = mode == "cxl-vh"    ? "CXL VH"
                       : mode == "cxl-rcd" ? "CXL 1.1 (RCD)"
                       : mode == "pcie"    ? "PCIe"
                                           : "mode unknown";
    if (!flit.empty() && (mode != "pcie" || flit != "68b")) text += fmt::format(", {} flits", flit);
    if (rate && port_.width) text += fmt::format(", {} GT/s x{}", *rate, *port_.width);
    if (has_bit(enabled_, flex::kIo))
      text += ", with " + flex_titles(in_effect() & ~(flex::kVh | flex::kPbr | flex::kLatencyOptimized));
    return text;
  }

  [[nodiscard]] bool refuses_rcd() const { return disables_rcd(port_) && is_cxl11(offered_); }

  void explain_down() {
    if (port_.disabled) why_.emplace_back("down: Link Disable is set");
    if (refuses_rcd())
      why_.emplace_back("down: the partner is a CXL 1.1 device, and Disable_RCD_Training is set");
  }

  /// Empty unless CXL was refused because one end lacks VH.
  [[nodiscard]] std::string_view cause_of_no_rcd() const {
    if (refuses_rcd()) return "the partner is a CXL 1.1 device, and Disable_RCD_Training is set";
    const bool downstream = is_downstream_port(port_);
    if (!downstream && partner_ && disables_rcd(*partner_) && is_cxl11(control_))
      return "this is a CXL 1.1 device, and the partner has Disable_RCD_Training set";
    const Function* const device_side = downstream ? partner_ : &port_;
    const bool is_switch = device_side != nullptr && device_side->port_type == raw(PortType::kUpstreamPort);
    return is_switch && is_cxl11(downstream ? control_ : offered_) ? "a switch refuses a CXL 1.1 host" : "";
  }

  [[nodiscard]] std::string cause_of_pcie() const {
    const Function* const host_side = is_downstream_port(port_) ? &port_ : partner_;
    if (partner_ && partner_->all_extended && !partner_->flex_status && !partner_->device_capability)
      return partner_name_ + " is a PCIe-only port";
    if (host_side && host_side->usage_selected &&
        *host_side->usage_selected != phy::register_fields::kAlternateProtocol) {
      return fmt::format("{} has negotiation turned off (Modified TS Usage Mode Selected is not 010b)",
                         host_side == &port_ ? "this port" : partner_name_);
    }
    if (const std::string_view cause = cause_of_no_rcd(); !cause.empty()) return std::string{cause};
    if (port_.partner_offer > 0U && !has_bit(port_.partner_offer, flex::kIo))
      return partner_name_ + " did not offer CXL.io";
    if (port_.partner_offer > 0U) return "both ends offered CXL, but the Downstream Port did not enable it";
    if (port_.modified_received == true)
      return partner_name_ + " sent Modified TS, but offered no CXL in them";
    if (!port_.partner_offer && !port_.modified_received)
      return "the dump does not hold what the partner offered";
    const bool slow = (port_.max_speed && *port_.max_speed < kSpeed32) ||
                      (partner_ != nullptr && partner_->max_speed && *partner_->max_speed < kSpeed32);
    if (slow)
      return "no offer came, and an end is slower than 32 GT/s, which it must still advertise for CXL to be "
             "negotiated";
    // A device makes no offer unless its host has begun to negotiate.
    const bool in_doubt = host_side == &port_ && !port_.usage_selected;
    return fmt::format(
        "{} offered no CXL: it is a PCIe-only port or has negotiation off, or it or a retimer does not "
        "advertise 32 GT/s{}",
        partner_name_, in_doubt ? ", or this port has negotiation off" : "");
  }

  void explain_pcie() {
    if (port_.flex_status) {
      why_.push_back("PCIe, not CXL: " + cause_of_pcie());
    } else if (partner_ && partner_->flex_status) {
      why_.emplace_back("PCIe, not CXL: this is a PCIe-only port, with no Flex Bus Port DVSEC");
    }
  }

  [[nodiscard]] std::string cause_of_no_flit_mode() const {
    for (const Function* end : {&port_, partner_}) {
      if (end && end->flit_mode_disabled)
        return fmt::format("{} has Flit Mode Disable set", end == &port_ ? "this port" : partner_name_);
    }
    return "the two ends did not agree on Flit Mode";
  }

  /// For a feature that both ends offered.
  [[nodiscard]] std::string cause_of_refusal(std::uint32_t feature) const {
    if (feature == flex::kSyncBypass) {
      if (lacks_sync_headers()) return fmt::format("it does not exist at {} GT/s", *rate_of(port_.speed));
      const std::uint32_t aware =
          port_.retimers == 2 ? flex::kRetimer1Aware | flex::kRetimer2Aware : flex::kRetimer1Aware;
      if (port_.retimers > 0 && is_downstream_port(port_) && (offered_.value_or(0) & aware) != aware)
        return "a retimer is not CXL aware";
      return "the Downstream Port did not enable it, as it may not with separate clocks or a retimer that is "
             "not CXL aware";
    }
    if ((feature & (flex::kPbr | flex::kLatencyOptimized)) != 0 && flit_mode() != true)
      return cause_of_no_flit_mode();
    if (feature == flex::kLatencyOptimized && has_bit(enabled_, flex::kPbr))
      return "PBR is enabled, which has standard flits";
    if (feature == flex::kMld && !has_bit(enabled_, flex::kVh) && flit_mode() != true) return "MLD needs VH";
    return offered_ ? "both ends offered it, but the Downstream Port did not enable it"
                    : "the dump does not hold what the partner offered";
  }

  /// Sync header bypass has no capability bit.
  [[nodiscard]] std::uint32_t own_offer() const { return control_.value_or(capable_.value_or(0)); }

  void explain_features() {
    const std::uint32_t able = capable_.value_or(0) | own_offer();
    for (const std::uint32_t feature : kFeatures) {
      if (has_bit(in_effect(), feature) || (feature == flex::kVh && flit_mode() != false)) continue;
      std::string cause;
      if ((able & feature) == 0) {
        // A host offers every protocol, and a device that needs fewer lacks nothing.
        const bool protocol = (feature & (flex::kCache | flex::kMem | flex::kMld)) != 0;
        if (!has_bit(offered_, feature) || (protocol && !is_downstream_port(port_)) ||
            (!capable_ && !control_))
          continue;
        cause = partner_name_ + " offered it, and this port does not";
      } else if ((own_offer() & feature) == 0) {
        cause = "it is turned off in this port's Flex Bus Port Control register";
      } else if (offered_ && !has_bit(offered_, feature)) {
        cause = partner_name_ + " did not offer it";
      } else {
        cause = cause_of_refusal(feature);
      }
      why_.push_back(feature == flex::kVh ? "CXL 1.1 (RCD), not VH: " + cause
                                          : fmt::format("no {}: {}", flex_titles(feature), cause));
    }
  }

  [[nodiscard]] std::string cause_of_rate(unsigned speed) const {
    const double rate = *rate_of(speed);
    if (port_.max_speed == speed) return fmt::format("this port supports at most {} GT/s", rate);
    if (partner_ && partner_->max_speed == speed)
      return fmt::format("{} supports at most {} GT/s", partner_name_, rate);
    for (const Function* end : {&port_, partner_}) {
      if (end && is_downstream_port(*end) && end->target_speed == speed)
        return fmt::format("{} has its Target Link Speed set to {} GT/s",
                           end == &port_ ? "this port" : partner_name_, rate);
    }
    if (speed == kSpeed32 && flit_mode() == false)
      return "64 GT/s needs Flit Mode, and " + cause_of_no_flit_mode();
    return partner_ ? "both ends support more, so the channel or a retimer did not carry it, or the link was "
                      "slowed to save power"
                    : "the partner or the channel goes no faster; a dump of both ends would tell which";
  }

  [[nodiscard]] std::string cause_of_width(unsigned width) const {
    if (port_.max_width == width) return fmt::format("this port has only x{}", width);
    if (partner_ && partner_->max_width == width) return fmt::format("{} has only x{}", partner_name_, width);
    return partner_ ? "both ends have more lanes, so some are not wired or did not train"
                    : "the partner or the slot is no wider, or lanes did not train; a dump of both ends "
                      "would tell which";
  }

  void explain_rate_and_width() {
    const Register fastest = std::max(port_.max_speed, partner_ ? partner_->max_speed : std::nullopt);
    if (rate_of(port_.speed) && rate_of(fastest) && port_.speed < fastest)
      why_.push_back(fmt::format("{} GT/s, not {}: {}", *rate_of(port_.speed), *rate_of(fastest),
                                 cause_of_rate(*port_.speed)));
    const Register widest = std::max(port_.max_width, partner_ ? partner_->max_width : std::nullopt);
    if (port_.width && port_.width < widest)
      why_.push_back(fmt::format("x{}, not x{}: {}", *port_.width, *widest, cause_of_width(*port_.width)));
  }

  void explain_status() {
    for (const auto& [bit, sentence] : kStickyErrors) {
      if (has_bit(port_.flex_status, 1U << bit))
        why_.push_back(fmt::format("Flex Bus Port Status has logged that {}", sentence));
    }
    for (unsigned cause = 0; cause < 64; ++cause) {
      if ((port_.aer_causes >> cause & 1U) != 0) why_.push_back("AER has logged " + aer_title(cause));
    }
    if (has_bit(port_.device_control, cxl::kViralStatus.mask()))
      why_.emplace_back("the device has gone viral");
    if (!has_bit(port_.device_capability, cxl::kMemCapable.mask())) return;
    if (port_.range_size_low && !has_bit(port_.range_size_low, cxl::kMemoryActive.mask()))
      why_.emplace_back("the device's memory is not ready: Memory_Active is clear");
    if (port_.device_control && !has_bit(port_.device_control, cxl::kMemEnable.mask()))
      why_.emplace_back("the device's memory is not in use: software has not set Mem_Enable");
  }

  void write_offers(Node& out) const {
    if (const std::optional<double> rate = rate_of(port_.max_speed)) out.real("max_rate", *rate);
    if (port_.max_width) out.number("max_width", *port_.max_width);
    if (partner_) out.text("partner", partner_->name);
    if (!capable_ && !control_ && !enabled_) return;
    Node& flex_bus = out.object("flex_bus");
    if (port_.flex_revision) flex_bus.number("revision", *port_.flex_revision);
    const auto add = [&flex_bus](std::string_view field, Register bits) {
      bits ? add_flex(flex_bus, field, *bits) : flex_bus.unknown(field);
    };
    add("capable", capable_);
    add("control", control_);
    add("enabled", enabled_);
    add("partner_offered", offered_);
    add("partner_did_not_offer", offered_ ? Register{own_offer() & ~*offered_} : std::nullopt);
  }

  const Function& port_;
  const Function* partner_;
  std::string partner_name_;
  // In the order of a Modified TS.
  Register capable_;
  Register control_;
  Register enabled_;
  Register offered_;  // By the partner.
  std::vector<std::string> why_;
};

}  // namespace

bool is_downstream_port(const Function& function) {
  return function.port_type == raw(PortType::kRootPort) ||
         function.port_type == raw(PortType::kDownstreamPort);
}

void explain(const Function& function, const Function* partner, Record& record) {
  const std::string_view type = function.port_type ? name_of(kPortTypes, *function.port_type) : "";
  if (!function.name.empty()) record.fields.text("address", function.name);
  if (!type.empty()) record.fields.text("port_type", type);
  Link{function, partner}.write(record);
  const std::string subject =
      fmt::format("{}{}{}", function.name, function.name.empty() || type.empty() ? "" : " ", type);
  if (!subject.empty()) record.text.insert(0, subject + ": ");
  for (const Node& field : function.record.fields.children) record.fields.children.push_back(field);
}

}  // namespace flitlab::formats::decode::lspci
