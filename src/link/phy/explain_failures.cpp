#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "link/phy/witness.h"

namespace flitlab::phy {
namespace {

using End = Witness::End;

struct Finding {
  const End* end;
  const Trainer::Setback* setback;
};

/// A failure that follows from the partner's says less than one that a port found for itself.
bool is_symptom(Failure failure) {
  return failure == Failure::kSilence || failure == Failure::kNoAgreement || failure == Failure::kPartnerLeft;
}

/// A part that is gone, or mute while its partner is not, is the cause of a failure and no witness to it.
bool is_absent(const Witness& link, const End& end) {
  const Direction way = &end == &link.dsp() ? Direction::kDown : Direction::kUp;
  return (way == Direction::kUp && !link.medium.occupied()) ||
         (link.medium.silenced(way) && !link.medium.silenced(opposite(way)));
}

/// The first failure since `from`, or the first that is more than a symptom.
std::optional<Finding> root_failure(const Witness& link, Instant from) {
  std::optional<Finding> best;
  const auto rank = [&link](const Trainer::Setback& setback) {
    const Failure failure = setback.transition.failure;
    const bool outdated = failure == Failure::kNoReceiver && link.medium.occupied();
    return std::tuple{outdated, is_symptom(failure), setback.at};
  };
  for (const End& end : link.ends) {
    if (is_absent(link, end)) continue;
    for (const Trainer::Setback& setback : end.trainer.setbacks()) {
      if (setback.transition.failure == Failure::kNone || setback.at < from) continue;
      if (!best || rank(setback) < rank(*best->setback)) best = {&end, &setback};
    }
  }
  return best;
}

std::string tell(const Finding& finding) {
  const Transition& step = finding.setback->transition;
  const std::string_view heard = step.failure == Failure::kSilence ? " (the lanes were silent)"
                                 : step.failure == Failure::kNoise ? " (the lanes carried invalid sets)"
                                                                   : "";
  if (step.timeout == Duration{})
    return fmt::format("{} failed in {}: {}", finding.end->name, name(step.from), step.cause);
  return fmt::format("{} timed out in {} after {}: {}{}", finding.end->name, name(step.from),
                     to_string(step.timeout), step.cause, heard);
}

std::size_t failures(const End& end, Instant from) {
  return static_cast<std::size_t>(std::ranges::count_if(end.trainer.setbacks(), [from](const auto& setback) {
    return setback.transition.failure != Failure::kNone && setback.at >= from;
  }));
}

/// What lies behind a failure that names its own kind.
std::optional<std::string> cause_of(const Witness& link, Failure failure) {
  switch (failure) {
    case Failure::kTooSlowForCxl: {
      const Rate reach =
          std::min({Rate::k5, link.medium.max_rate(), link.dsp().trainer.registers().settings().target_rate});
      return fmt::format("{}, and a link that has chosen CXL does not fall back to PCIe by itself",
                         cause_of_rate(link, reach));
    }
    case Failure::kNoProtocol: return cause_of_pcie(link);
    case Failure::kEchoMismatch:
      if (auto fault = fired(link, {fault::Kind::kWrongEcho}))
        return fmt::format("from {}, {}", link.usp().name, *fault);
      if (auto fault = fired(link, {fault::Kind::kRetimerSetsBit})) {
        return fmt::format("{}, which {} did not offer and does not echo", *fault, link.usp().name);
      }
      return std::nullopt;
    case Failure::kRetimerMismatch: return fired(link, {fault::Kind::kRetimerSetsBit});
    default: return std::nullopt;
  }
}

/// What is wrong with the channel itself.
std::optional<std::string> cause_in_channel(const Witness& link, Failure failure) {
  const Medium& medium = link.medium;
  if (!medium.occupied()) {
    return fmt::format("{} {}", link.usp().name,
                       fired(link, {fault::Kind::kRemove}) ? "was removed" : "is not plugged in");
  }
  if (medium.silenced(Direction::kUp)) return fmt::format("{} sends nothing", link.usp().name);
  if (medium.silenced(Direction::kDown)) return fmt::format("{} sends nothing", link.dsp().name);
  if (medium.dead() == medium.wired()) return dead_lanes(link);
  const bool dsp_reverses = link.dsp().offer().lane_reversal;
  const bool usp_reverses = link.usp().offer().lane_reversal;
  if (medium.config().reversed && !dsp_reverses && !usp_reverses && medium.wired() != 1) {
    return "the lanes are wired in reverse, and neither port supports lane reversal";
  }
  if (wire::has_lane(medium.dead(), 0) || (medium.config().reversed && medium.dead() != 0)) {
    return fmt::format(
        "{}, and a link must include lane 0 of each port, or its last lane if it can reverse them",
        dead_lanes(link));
  }
  if (medium.dead() != 0 && failure == Failure::kNoLanes && dsp_reverses && !usp_reverses) {
    return fmt::format("{}, so {} takes the upper lanes in reverse, and {} does not support lane reversal",
                       dead_lanes(link), link.dsp().name, link.usp().name);
  }
  if (medium.flight() >= std::chrono::microseconds{500}) {
    return fmt::format("the channel takes {} each way, which Configuration's 2 ms timeouts do not allow for",
                       to_string(medium.flight()));
  }
  if (medium.config().ber > 0)
    return fmt::format("the channel's bit error rate is {:g}", medium.config().ber);
  using enum fault::Kind;
  return fired(link, {kCorruptSet, kDropSet, kCorruptProtocolId, kKillLane, kSilence, kCapRate, kRemove});
}

void add_cause(const Witness& link, const Finding& finding, Sentences& why) {
  auto cause = cause_of(link, finding.setback->transition.failure);
  if (!cause) cause = cause_in_channel(link, finding.setback->transition.failure);
  if (cause) why.push_back("the cause: " + *cause);
}

}  // namespace

std::optional<std::string> fired(const Witness& link, std::initializer_list<fault::Kind> kinds) {
  for (const auto& entry : link.medium.schedule().entries()) {
    if (entry.fired != kNever && std::ranges::count(kinds, entry.fault.kind) > 0)
      return describe(entry.fault);
  }
  return std::nullopt;
}

void explain_failures(const Witness& link, Sentences& why) {
  const End& dsp = link.dsp();
  if (dsp.trainer.outcome()) {
    if (const auto finding = root_failure(link, Instant{});
        finding && finding->setback->transition.failure != Failure::kNoReceiver) {
      why.push_back(fmt::format("an earlier attempt failed: {}", tell(*finding)));
      add_cause(link, *finding, why);
    } else if (const auto reset =
                   fired(link, {fault::Kind::kRemove, fault::Kind::kHotReset, fault::Kind::kLinkDisable})) {
      why.push_back("the link is up after a fault: " + *reset);
    }
    return;
  }
  const State state = dsp.trainer.ltssm().state();
  const Instant from = dsp.trainer.last_up().value_or(Instant{});
  const auto finding = root_failure(link, from);
  if (state == State::kDisabled) {
    why.push_back(fmt::format("down: {} has Link Disable set", dsp.name));
  } else if (!finding) {
    why.push_back(fmt::format("down: {} is still in {}", dsp.name, name(state)));
  } else {
    const std::size_t attempts = failures(*finding->end, from);
    why.push_back(
        fmt::format("down after {} attempt{}: {}", attempts, attempts == 1 ? "" : "s", tell(*finding)));
    add_cause(link, *finding, why);
  }
}

}  // namespace flitlab::phy
