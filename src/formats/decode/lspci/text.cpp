// The lines of `lspci -vv` that tell of a link.

#include <array>

#include "base/ids.h"
#include "formats/decode/lspci/function.h"
#include "link/phy/register_fields.h"
#include "regs/cxl.h"

namespace flitlab::formats::decode::lspci {
namespace {

namespace flex = wire::flex;
using phy::register_fields::to_register;

/// Its 256BFlit is the latency-optimized bit, and its RCD is Disable_RCD_Training.
constexpr auto kFlexWords = std::to_array<Named>({{to_register(flex::kCache), "Cache"},
                                                  {to_register(flex::kIo), "IO"},
                                                  {to_register(flex::kMem), "Mem"},
                                                  {to_register(flex::kSyncBypass), "SynHdrByp"},
                                                  {to_register(flex::kVh), "68BFlit"},
                                                  {to_register(flex::kMld), "MltLogDev"},
                                                  {to_register(flex::kLatencyOptimized), "256BFlit"},
                                                  {to_register(flex::kPbr), "PBRFlit"},
                                                  {phy::register_fields::kDisableRcdTraining.mask(), "RCD"}});
constexpr auto kCapableWords = std::to_array<Named>({{regs::cxl::kCacheCapable.mask(), "Cache"},
                                                     {regs::cxl::kIoCapable.mask(), "IO"},
                                                     {regs::cxl::kMemCapable.mask(), "Mem"}});
constexpr auto kEnableWords = std::to_array<Named>({{regs::cxl::kCacheEnable.mask(), "Cache"},
                                                    {regs::cxl::kIoEnable.mask(), "IO"},
                                                    {regs::cxl::kMemEnable.mask(), "Mem"}});
constexpr auto kSpeedWords = std::to_array<Named>({{1, "2.5GT/s"},
                                                   {2, "5GT/s"},
                                                   {3, "8GT/s"},
                                                   {4, "16GT/s"},
                                                   {5, "32GT/s"},
                                                   {6, "64GT/s"},
                                                   {7, "128GT/s"}});
constexpr auto kPortWords =
    std::to_array<Named>({{9, ") Root Complex Integrated Endpoint"},
                          {10, ") Root Complex Event Collector"},
                          {raw(regs::pci::PortType::kEndpoint), ") Endpoint"},
                          {1, ") Legacy Endpoint"},
                          {raw(regs::pci::PortType::kRootPort), ") Root Port"},
                          {raw(regs::pci::PortType::kUpstreamPort), ") Upstream Port"},
                          {raw(regs::pci::PortType::kDownstreamPort), ") Downstream Port"}});

/// "Cache- IO+ Mem+".
std::uint32_t set_flags(std::string_view text, std::span<const Named> flags) {
  std::uint32_t bits = 0;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    const auto flag = std::ranges::find(flags, word.substr(0, word.size() - 1), &Named::name);
    if (word.ends_with('+') && flag != flags.end()) bits |= flag->code;
  }
  return bits;
}

std::string_view word_after(std::string_view text, std::string_view mark) {
  std::string_view rest = after(text, mark).value_or("");
  return take_word(rest, " \t,:");
}

Register speed_after(std::string_view text, std::string_view mark) {
  const auto* speed = std::ranges::find(kSpeedWords, word_after(text, mark), &Named::name);
  return speed == kSpeedWords.end() ? std::nullopt : Register{speed->code};
}

void read_capability_line(std::string_view text, Function& function) {
  if (has(text, "access denied"))
    function.record.error("lspci could not read the capabilities, so the dump is too short. Run it as root");
  for (const auto& [code, words] : kPortWords) {
    if (has(text, "Express (") && has(text, words)) function.port_type = code;
  }
  // An extended capability is printed with its version: "[100 v1]". A paste that has one is taken to have
  // all.
  if (has(text.substr(0, text.find(']')), " v")) function.all_extended = true;
  if (has(text, "Vendor=1e98 ID=0007")) function.flex_revision = whole_word(word_after(text, "Rev="), 10);
}

bool read_cxl_line(std::string_view label, std::string_view text, Function& function) {
  if (label == "FBCap:")
    function.flex_capability = set_flags(text, kFlexWords);
  else if (label == "FBCtl:")
    function.flex_control = set_flags(text, kFlexWords);
  else if (label == "FBSta:")
    function.flex_status = set_flags(text, kFlexWords);
  else if (label == "FBModTS:")
    function.partner_offer = whole_word(word_after(text, "Data:"));
  else if (label == "CXLCap:")
    function.device_capability = set_flags(text, kCapableWords);
  else if (label == "CXLCtl:")
    function.device_control = set_flags(text, kEnableWords);
  else
    return false;
  return true;
}

}  // namespace

bool read_text(std::string_view line, Function& function) {
  std::string_view text = line;
  const std::string_view label = take_word(text);
  if (read_cxl_line(label, text, function)) return true;
  if (label == "Capabilities:") {
    read_capability_line(text, function);
  } else if (label == "LnkCap:") {
    function.max_speed = speed_after(text, "Speed ");
    function.max_width = whole_word(word_after(text, "Width x"), 10);
  } else if (label == "LnkSta:") {
    function.speed = speed_after(text, "Speed ");
    function.width = whole_word(word_after(text, "Width x"), 10);
  } else if (label == "LnkCtl2:") {
    function.target_speed = speed_after(text, "Speed:");
  } else if (label == "Bus:") {
    function.secondary_bus = whole_word(word_after(text, "secondary="));
  } else if (has(line, "LLActRep+")) {
    function.reports_active = true;
  } else if (has(line, "DLActive+") || (function.reports_active && has(line, "DLActive-"))) {
    function.active = has(line, "DLActive+");
  } else {
    return false;
  }
  return true;
}

}  // namespace flitlab::formats::decode::lspci
