#include "fabric/ladder.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "fabric/topology.h"

namespace flitlab::fabric {
namespace {

using Step = Ladder::Step;

constexpr std::size_t kLongestRepeat = 512;
/// Folding fewer steps would hide more than it saves.
constexpr std::size_t kFewestFolded = 4;

bool alike(const Step& a, const Step& b) {
  return a.side == b.side && a.kind == b.kind && a.name == b.name && a.note == b.note && a.fields == b.fields;
}

/// How often the first `length` of `steps` follow themselves.
std::size_t repeats(std::span<const Step> steps, std::size_t length) {
  const auto rest = steps.subspan(length);
  return static_cast<std::size_t>(std::ranges::mismatch(rest, steps, alike).in1 - rest.begin()) / length;
}

}  // namespace

std::vector<Step> fold_repeats(const std::vector<Step>& steps, bool by_line) {
  std::vector<Step> folded;
  for (std::span<const Step> rest{steps}; !rest.empty();) {
    std::size_t length = 1;
    std::size_t again = 0;
    for (std::size_t tried = 1; again == 0 && tried <= std::min(kLongestRepeat, rest.size() / 2); ++tried) {
      const std::size_t times = repeats(rest, tried);
      if (times * tried < kFewestFolded) continue;
      length = tried;
      again = times;
    }
    const auto once = rest.first(length);
    folded.insert(folded.end(), once.begin(), once.end());
    if (again > 0) {
      const Duration last = rest[length * (again + 1) - 1].at.time_since_epoch();
      folded.push_back(
          {.at = rest[length].at,
           .kind = Ladder::Kind::kRepeat,
           .name = fmt::format("the last {} step{}", length, length == 1 ? "" : "s"),
           .note = by_line ? fmt::format("until line {}", last.count()) : "until " + to_string(last),
           .count = again});
    }
    rest = rest.subspan(length * (again + 1));
  }
  return folded;
}

LadderRecorder::LadderRecorder(const Description& description) : runs_(2 * description.links.size()) {
  for (const Description::Link& link : description.links) {
    ladders_.push_back({link.name, name_of(description, link.dsp), name_of(description, link.usp)});
  }
}

void LadderRecorder::add(PortId port, Step step) {
  step.side = raw(port) % 2 == 0 ? Ladder::Side::kDsp : Ladder::Side::kUsp;
  add_between(port, std::move(step));
}

void LadderRecorder::add_between(PortId port, Step step) {
  Ladder& ladder = ladders_[raw(port) / 2];
  if (ladder.steps.size() < kMaxSteps) {
    ladder.steps.push_back(std::move(step));
  } else {
    ++ladder.left_out;
  }
}

void LadderRecorder::begin_run(PortId port, Step step, std::optional<Duration> period) {
  std::vector<Step>& steps = ladders_[raw(port) / 2].steps;
  if (const std::optional<Run> ended = std::exchange(runs_[raw(port)], std::nullopt)) {
    Step& before = steps[ended->step];
    if (before.at == step.at) before.at = kNever;  // It gave way before it began.
    if (ended->period && before.at < step.at)
      before.count = static_cast<std::uint64_t>((step.at - before.at) / *ended->period);
  }
  if (steps.size() < kMaxSteps) runs_[raw(port)] = Run{steps.size(), period};
  add(port, std::move(step));
}

void LadderRecorder::count_in_run(PortId port) {
  if (const std::optional<Run>& run = runs_[raw(port)]) ++ladders_[raw(port) / 2].steps[run->step].count;
}

std::vector<Ladder> LadderRecorder::ladders() const {
  std::vector<Ladder> ladders = ladders_;
  for (Ladder& ladder : ladders) {
    std::erase_if(ladder.steps, [](const Step& step) { return step.at == kNever; });
    std::ranges::stable_sort(ladder.steps, {}, &Step::at);
    ladder.steps = fold_repeats(ladder.steps, ladder.by_line);
  }
  return ladders;
}

}  // namespace flitlab::fabric
