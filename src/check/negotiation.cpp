#include "check/negotiation.h"

#include <utility>

#include "base/rules/phy.h"

namespace flitlab::check {
namespace {

namespace flex = wire::flex;

constexpr std::uint32_t kCxlEnables = flex::kIo | flex::kMem | flex::kCache | flex::kVh | flex::kMld |
                                      flex::kSyncBypass | flex::kLatencyOptimized | flex::kPbr;
constexpr std::uint32_t kEnables = kCxlEnables | flex::kPcie;

bool in_polling(const wire::TrainingSet& set) { return set.ts2() && set.link == wire::kPad; }

bool announces_modified(const std::optional<wire::TrainingSet>& set) {
  return !set || set->behavior == wire::TrainingSet::Behavior::kModifiedTs;
}

}  // namespace

void Negotiation::note(Said& said, const wire::TrainingSet& set) {
  if (in_polling(set)) said = {.polling = set};
  if (!set.modified) return;
  const bool flex_bus = set.modified->flex_bus();
  if (set.ts2()) {
    said.enabled = flex_bus ? std::optional{set.modified->flex & kEnables} : std::nullopt;
  } else if (flex_bus) {
    said.offered |= set.modified->flex;
  }
}

void Negotiation::handle_sent(Direction way, const wire::TrainingSet& set) {
  Port& port = ports_[way];
  const Said& partner = ports_[opposite(way)].heard;
  if (in_polling(set)) port.concluded = port.echoed = false;
  const std::optional<std::uint32_t> before = port.sent.enabled;
  note(port.sent, set);
  if (!port.probed) hear(way, set);
  if (!set.modified) return;

  port.ever_sent |= set.modified->flex;
  findings_.require(announces_modified(port.sent.polling) && announces_modified(partner.polling) &&
                        (!partner.polling || partner.polling->top_rate >= wire::Rate::k32),
                    rules::kModifiedTsGate, "it sent a {}", name(set));
  if (port.sent.enabled && port.sent.enabled != before) judge_enables(way, *port.sent.enabled);
}

void Negotiation::handle_arrived(Direction way, const wire::TrainingSet& set) {
  Port& port = ports_[way];
  port.probed = true;
  hear(way, set);
  if (!set.modified || !set.ts1()) return;
  const std::uint32_t added = set.modified->flex & kEnables & ~port.ever_sent & ~port.blamed;
  port.blamed |= added;
  findings_.require(added == 0, rules::kRetimerSetsBit,
                    "its Modified TS1 arrived with {}, which it never set", flex::describe(added));
}

void Negotiation::hear(Direction way, const wire::TrainingSet& set) {
  Said& heard = ports_[way].heard;
  Port& receiver = ports_[opposite(way)];
  const std::optional<std::uint32_t> before = heard.enabled;
  note(heard, set);
  if (way == Direction::kDown || !heard.enabled) return;
  receiver.echoed = receiver.echoed || heard.enabled == receiver.sent.enabled;
  if (heard.enabled != before && ports_[way].sent.enabled) {
    findings_.require(heard.enabled == ports_[way].sent.enabled, rules::kEchoMismatch,
                      "its echo was changed on the way to {}", flex::describe(*heard.enabled));
  }
}

void Negotiation::judge_enables(Direction way, std::uint32_t enabled) {
  const Port& partner = ports_[opposite(way)];
  const std::string bits = flex::describe(enabled);
  if (way == Direction::kUp) {
    // The answer to an enable that it did not offer is undefined.
    if ((partner.heard.enabled.value_or(0) & kCxlEnables & ~ports_[way].sent.offered) != 0) return;
    findings_.require(
        !partner.heard.polling || enabled == partner.heard.enabled || enabled == partner.sent.enabled,
        rules::kEchoMismatch, "it answered {} with {}", flex::describe(partner.heard.enabled.value_or(0)),
        bits);
    return;
  }
  const std::uint32_t unoffered = partner.heard.polling ? enabled & kCxlEnables & ~partner.heard.offered : 0;
  findings_.require(unoffered == 0, rules::kEnableNotOffered, "it enabled {}", flex::describe(unoffered));

  const bool pcie = (enabled & flex::kPcie) != 0;
  const bool one_protocol = pcie ? (enabled & kCxlEnables) == 0 : (enabled & flex::kIo) != 0;
  const std::uint32_t barred = !partner.heard.polling ? 0 : flit_mode(way) ? flex::kVh : flex::kPbr;
  findings_.require(one_protocol && (enabled & barred) == 0, rules::kIllegalEnables, "it enabled {}", bits);
}

bool Negotiation::flit_mode(Direction way) const {
  const auto offers = [](const Said& said) { return said.polling && said.polling->flit_mode; };
  return offers(ports_[way].sent) && offers(ports_[opposite(way)].heard);
}

std::optional<Mode> Negotiation::conclude(Direction way) {
  Port& port = ports_[way];
  if (std::exchange(port.concluded, true)) return std::nullopt;
  const std::uint32_t enabled = port.sent.enabled.value_or(0);
  const auto has = [&](std::uint32_t bit) { return (enabled & bit) != 0; };
  if (way == Direction::kDown && has(flex::kIo) && ports_[Direction::kUp].heard.polling) {
    findings_.require(port.echoed, rules::kEchoIgnored, "it enabled {}, and had {} back",
                      flex::describe(enabled),
                      flex::describe(ports_[Direction::kUp].heard.enabled.value_or(0)));
  }
  if (!ports_[opposite(way)].heard.polling) return std::nullopt;
  return Mode{.cxl = has(flex::kIo),
              .flit_mode = flit_mode(way),
              .latency_optimized = has(flex::kLatencyOptimized) && !has(flex::kPbr),
              .cache = has(flex::kCache),
              .mem = has(flex::kMem),
              .mld = has(flex::kMld),
              .io_throttle = (ports_[Direction::kUp].heard.offered & flex::kIoThrottle) != 0};
}

}  // namespace flitlab::check
