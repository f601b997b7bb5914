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

std::string request(const Fault& fault) {
  constexpr auto kPorts =
      std::to_array<std::string_view>({"both ports", "the Downstream Port", "the Upstream Port"});
  const std::string what = fault.state ? std::string{name(*fault.state)}
                           : fault.width == 0
                               ? "any width"
                               : fmt::format("x{}{}", fault.width, fault.priority ? ", with priority" : "");
  return fmt::format(
      "in {}, {} for {}", kPorts[raw(fault.port)],
      fault.layer ? fmt::format("the {} link layer asks", name(*fault.layer)) : "the link layers ask", what);
}

std::string action(const Fault& fault) {
  const std::string_view way = fault.way == Direction::kDown ? "downstream" : "upstream";
  const std::string_view plural = fault.count == 1 ? "" : "s";
  const std::string lanes = fault.lane ? fmt::format("lane {}", *fault.lane) : "every lane";
  const std::string almps =
      fmt::format("{} ALMP{}{} going {}", fault.count, plural,
                  fault.trigger.only ? ", " + wire::describe_almp(*fault.trigger.only) + "," : "", way);
  const std::string tlps = fmt::format("{} TLP{} going {}", fault.count, plural, way);
  switch (fault.kind) {
    case Kind::kBadLcrc: return tlps + " given a bad LCRC";
    case Kind::kBadEcrc: return tlps + " given a bad ECRC";
    case Kind::kPoisonTlp: return tlps + " poisoned";
    case Kind::kUnexpectedCompletion: return fmt::format("a completion that nobody awaits is sent {}", way);
    case Kind::kDropAlmp: return almps + " dropped";
    case Kind::kCorruptAlmp: return almps + " corrupted";
    case Kind::kDelayAlmp: return fmt::format("{} delayed by {}", almps, to_string(fault.delay));
    case Kind::kInsertAlmp: return fmt::format("{} inserted going {}", wire::describe_almp(fault.almp), way);
    case Kind::kViral: return fmt::format("viral is signalled {}", way);
    case Kind::kLatePoison: return fmt::format("the next data going {} is poisoned late", way);
    case Kind::kRequest: return request(fault);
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

std::string had_no_effect(const Fault& fault, std::string_view why) {
  return fmt::format("a fault had no effect: {} ({})", describe(fault), why);
}

}  // namespace flitlab::fault
