#include "fault/fault.h"

#include <fmt/core.h>

#include "wire/ordered_set.h"

namespace flitlab::fault {
namespace {

std::string bit_names(std::uint32_t bits) {
  std::string text = bits % kRetimerPresent == 0 ? "" : wire::flex::describe(bits);
  if ((bits & kRetimerPresent) != 0) text.append(text.empty() ? "" : "+").append("Retimer Present");
  if ((bits & kTwoRetimersPresent) != 0) text.append(text.empty() ? "" : "+").append("Two Retimers Present");
  return text;
}

std::string action(const Fault& fault) {
  const std::string_view way = fault.way == Direction::kDown ? "downstream" : "upstream";
  const std::string_view plural = fault.count == 1 ? "" : "s";
  const std::string lanes = fault.lane ? fmt::format("lane {}", *fault.lane) : "every lane";
  switch (fault.kind) {
    case Kind::kCorruptSet:
      return fmt::format("{} ordered set{} corrupted going {} on {}", fault.count, plural, way, lanes);
    case Kind::kDropSet:
      return fmt::format("{} ordered set{} dropped going {} on {}", fault.count, plural, way, lanes);
    case Kind::kKillLane: return lanes + " dies";
    case Kind::kCapRate: return fmt::format("nothing passes above {} GT/s", gigatransfers(fault.rate));
    case Kind::kWrongEcho: return fmt::format("the echo has the enable of {} flipped", bit_names(fault.bits));
    case Kind::kSilence: return fmt::format("nothing is sent {}", way);
    case Kind::kRetimerSetsBit: return fmt::format("a retimer sets {}", bit_names(fault.bits));
    case Kind::kRemove: return "surprise removal";
    case Kind::kHotAdd: return "hot-add";
    case Kind::kCorruptProtocolId:
      return fmt::format("{} protocol ID{} going {} XORed with {:04X}h", fault.count, plural, way,
                         fault.bits);
    case Kind::kRetrain: return "software sets Retrain Link";
    case Kind::kHotReset: return "software asks for a Hot Reset";
    case Kind::kLinkDisable: return "software sets Link Disable";
    case Kind::kTargetRate:
      return fmt::format("software retrains with a Target Link Speed of {} GT/s", gigatransfers(fault.rate));
  }
  return {};
}

}  // namespace

std::string describe(const Fault& fault) {
  return fault.lasts ? fmt::format("{} for {}", action(fault), to_string(*fault.lasts)) : action(fault);
}

}  // namespace flitlab::fault
