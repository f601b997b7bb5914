// Which of a link's failed attempts are worth telling.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "link/phy/suspects.h"

namespace flitlab::phy {
namespace {

using End = Witness::End;

/// A failure that follows from the partner's says less than one that a port found for itself.
bool is_symptom(const Finding& finding) {
  const Failure failure = finding.setback->transition.failure;
  return failure == Failure::kSilence || failure == Failure::kNoAgreement || failure == Failure::kPartnerLeft;
}

/// A part that is mute while its partner is not is the cause of a failure, and a poor witness to it.
bool is_mute(const Witness& link, const Finding& finding) {
  const Direction way = finding.end == &link.dsp() ? Direction::kDown : Direction::kUp;
  const Instant at = finding.setback->at;
  return link.medium.silenced(way, at) && !link.medium.silenced(opposite(way), at);
}

/// The port found no receiver, but has found one since.
bool is_outdated(const Witness& link, const Finding& finding) {
  return finding.setback->transition.failure == Failure::kNoReceiver && link.medium.occupied() &&
         link.medium.dead() != link.medium.wired() &&
         finding.end->trainer.attempt_began() > finding.setback->at;
}

/// False if it only repeats the one before, or is its aftermath.
bool is_news(const Witness& link, const Finding& finding, const Finding& before) {
  const Cause cause = cause_of(link, finding);
  if (!cause || cause == cause_of(link, before) || is_mute(link, finding)) return false;
  const Suspect suspect = prime_suspect(link, *finding.setback);
  return !is_symptom(finding) || (suspect != nullptr && suspect->fired > before.setback->at);
}

std::vector<Finding> failures_between(const Witness& link, Instant from, Instant before) {
  std::vector<Finding> found;
  for (const End& end : link.ends) {
    for (const Trainer::Setback& setback : end.trainer.setbacks()) {
      const Finding finding{&end, &setback};
      if (setback.transition.failure == Failure::kNone || is_outdated(link, finding)) continue;
      if (setback.at >= from && setback.at < before) found.push_back(finding);
    }
  }
  return found;
}

/// The instants after `from` at which the link's circumstances changed, in order. The last is kNever.
std::vector<Instant> turning_points(const Witness& link, Instant from) {
  std::vector<Instant> points{link.dsp().trainer.fell_back(), kNever};
  for (const fault::Schedule::Entry& entry : link.medium.schedule().entries()) {
    if (entry.felt != kNever) points.insert(points.end(), {entry.fired, entry.end()});
  }
  // A failure at the very instant of a change led to it.
  for (Instant& point : points) point += Duration{point == kNever ? 0 : 1};
  std::erase_if(points, [from](Instant point) { return point <= from; });
  std::ranges::sort(points);
  return points;
}

/// One failure for each cause since `from`, oldest first: the earliest of those that say the most.
std::vector<Finding> root_failures(const Witness& link, Instant from) {
  const auto rank = [&link](const Finding& finding) {
    return std::tuple{is_mute(link, finding), is_symptom(finding), !cause_of(link, finding),
                      finding.setback->at};
  };
  std::vector<Finding> roots;
  for (const Instant point : turning_points(link, from)) {
    std::vector<Finding> found = failures_between(link, from, point);
    if (!roots.empty())
      std::erase_if(found, [&](const Finding& finding) { return !is_news(link, finding, roots.back()); });
    if (!found.empty()) roots.push_back(std::ranges::min(found, {}, rank));
    from = point;
  }
  return roots;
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

void add(const Witness& link, std::string_view heading, const Finding& finding, Sentences& why) {
  why.push_back(fmt::format("{}: {}", heading, tell(finding)));
  if (const Cause cause = cause_of(link, finding)) why.push_back("the cause: " + *cause);
}

bool mentions(const Sentences& why, std::string_view words) {
  return std::ranges::any_of(
      why, [words](const std::string& sentence) { return sentence.find(words) != std::string::npos; });
}

void explain_up(const Witness& link, Sentences& why) {
  for (const Finding& finding : root_failures(link, Instant{}))
    add(link, "an earlier attempt failed", finding, why);
  using enum fault::Kind;
  for (const Suspect suspect :
       suspects(link, {kRemove, kHotReset, kLinkDisable, kRetimerSetsBit}, Instant{}, link.medium.now())) {
    const std::string fault = describe(suspect->fault);
    if (!mentions(why, fault)) why.push_back("the link is up after a fault: " + fault);
  }
}

void explain_down(const Witness& link, Sentences& why) {
  const End& dsp = link.dsp();
  const State state = dsp.trainer.ltssm().state();
  const Instant from = dsp.trainer.last_up().value_or(Instant{});
  std::vector<Finding> findings = root_failures(link, from);
  if (state == State::kDisabled) {
    why.push_back(fmt::format("down: {} has Link Disable set", dsp.name));
  } else if (findings.empty()) {
    why.push_back(fmt::format("down: {} is still in {}", dsp.name, name(state)));
  } else {
    const std::size_t attempts = failures(*findings.back().end, from);
    add(link, fmt::format("down after {} attempt{}", attempts, attempts == 1 ? "" : "s"), findings.back(),
        why);
    findings.pop_back();
  }
  for (const Finding& finding : findings) add(link, "an earlier attempt failed", finding, why);
  if (!link.medium.occupied() && !mentions(why, "was removed") && !mentions(why, "is not plugged in"))
    why.push_back(fmt::format("{} is not in its slot now", link.usp().name));
}

/// Nothing is known of an external partner, so no cause is looked for.
void explain_alone(const End& end, Sentences& why) {
  if (end.trainer.vacant() || end.trainer.outcome()) return;
  const Instant from = end.trainer.last_up().value_or(Instant{});
  const std::vector<Trainer::Setback>& setbacks = end.trainer.setbacks();
  const auto first = std::ranges::find_if(setbacks, [from](const Trainer::Setback& setback) {
    return setback.transition.failure != Failure::kNone && setback.at >= from;
  });
  why.push_back(first == setbacks.end()
                    ? fmt::format("down: {} is still in {}", end.name, name(end.trainer.ltssm().state()))
                    : "down: " + tell({&end, &*first}));
}

}  // namespace

void explain_failures(const Witness& link, Sentences& why) {
  if (link.dsp().trainer.vacant() || link.usp().trainer.vacant()) {
    for (const End& end : link.ends) explain_alone(end, why);
    return;
  }
  link.dsp().trainer.outcome() ? explain_up(link, why) : explain_down(link, why);
}

}  // namespace flitlab::phy
