#include "verify/testbench/harness.h"

#include <algorithm>

#include "fabric/gather.h"
#include "fabric/ladder_sources.h"
#include "fabric/system.h"
#include "formats/text.h"
#include "formats/traces.h"
#include "link/external/pins.h"
#include "link/external/splice.h"

namespace flitlab::testbench {
namespace {

using External = link::Port::External;

constexpr std::size_t kLastSteps = 24;
/// A ladder has room for several times the steps that these bring.
constexpr std::uint64_t kAlmpsOfALadder = 2000;
constexpr Duration kLongestLatency = std::chrono::microseconds{10};

std::string tail_text(fabric::Ladder ladder, Instant until) {
  std::vector<fabric::Ladder::Step>& steps = ladder.steps;
  std::erase_if(steps, [&](const fabric::Ladder::Step& step) { return step.at > until; });
  steps.erase(steps.begin(), std::prev(steps.end(), static_cast<int>(std::min(steps.size(), kLastSteps))));
  return formats::to_text(ladder);
}

}  // namespace

Expected<> admit(const Attachment& attachment) {
  const bool scored = attachment.latency != Duration{};
  if (attachment.latency < Duration{} || attachment.latency > kLongestLatency)
    return fail({}, "a latency is from 0 to {}", to_string(kLongestLatency));
  if (attachment.part == External::kArbMux && !scored)
    return fail({}, "an ARB/MUX under flitlab's link layers reports its states, and needs a latency");
  if (attachment.part == External::kAll && scored)
    return fail({}, "an end on the wire has no scoreboard, so its latency is 0");
  return {};
}

Expected<> admit(const fabric::Description& description, const Attachment& attachment,
                 std::span<const Attachment> others) {
  const fabric::Description::Link& link = description.links[attachment.link];
  for (const Attachment& other : others) {
    if (other.link == attachment.link && other.way == attachment.way)
      return fail(link.name, "that end is external already");
  }
  if (attachment.part == External::kAll &&
      (link.dsp.offer.flit == phy::FlitFormat::k68) != (link.usp.offer.flit == phy::FlitFormat::k68))
    return fail(link.name,
                "for an end on the wire, the scenario must offer 256B flits at both ends or at neither");
  return admit(attachment);
}

Harness::Harness(fabric::System& system, fabric::Checkers& checkers, std::span<const Attachment> attachments)
    : system_{system}, checkers_{checkers}, recorder_{system.description} {
  system.events.violations.subscribe([this](const events::Violation& violation) {
    if (!first_violation_) first_violation_ = violation;
  });
  // In this order, each hears of an ALMP ahead of what it leads to.
  record(/*training=*/std::ranges::count(attachments, External::kAll, &Attachment::part) > 0);
  for (const Attachment& attachment : attachments) attach(attachment);
  monitor_.emplace(system);
}

void Harness::record(bool training) {
  events::Stream& events = system_.events;
  // A ladder keeps its first steps, and a failure needs the last.
  events.arbmux.almps.subscribe([this](const events::AlmpSent&) {
    if (++almps_ % kAlmpsOfALadder == 0 && !first_violation_)
      recorder_ = fabric::LadderRecorder{system_.description};
  });
  training ? record_training(events, recorder_) : record_link_states(events, recorder_);
  record_arbmux(events, recorder_);
  record_faults_and_violations(events, recorder_);
}

void Harness::attach(const Attachment& attachment) {
  const link::Context context{system_.scheduler, system_.events};
  const fabric::System::Link& link = system_.links[attachment.link];
  link::Port& port = attachment.way == Direction::kDown ? *link.dsp : *link.usp;
  if (attachment.part == External::kAll) {
    ends_.push_back(std::make_unique<external::Pins>(context, port, link.channel->medium()));
  } else {
    ends_.push_back(std::make_unique<external::Splice>(context, port, attachment.part == External::kArbMux));
  }
  const bool scored = attachment.latency != Duration{};
  Scoreboard* scoreboard =
      scored ? &scoreboards_.emplace_back(context, port.id(), attachment.latency) : nullptr;
  ends_.back()->watch([this, scoreboard](const external::Item& item, external::End::Flow flow) {
    last_item_ = system_.scheduler.now();
    if (scoreboard) scoreboard->handle(item, flow);
  });
  narrators_.emplace_back(context, port, scored);
}

bool Harness::has_arrivals() const {
  return std::ranges::any_of(ends_, [](const auto& end) { return !end->arrivals().empty(); });
}

std::string Harness::tally_text() const {
  std::vector<formats::Traces::Check> checks;
  checks.reserve(system_.links.size());
  for (std::size_t link = 0; link < system_.links.size(); ++link)
    checks.push_back(formats::Traces::Check::of(system_.description.links[link].name, checkers_.tally(link)));
  return formats::to_text(checks);
}

std::string Harness::violation_text() const {
  if (!first_violation_) return {};
  const fabric::Results::Violation violation = describe(system_, *first_violation_);
  return formats::printable(
      fmt::format("{} on link {}: {}", violation.rule, violation.where, violation.message));
}

std::string Harness::last_steps_text() const {
  const std::vector<fabric::Ladder> ladders = recorder_.ladders();
  if (first_violation_) return tail_text(ladders[raw(first_violation_->port) / 2], first_violation_->at);
  std::string text;
  for (std::size_t link = 0; link < ladders.size(); ++link) {
    if (std::ranges::any_of(ends_, [&](const auto& end) { return raw(end->port().id()) / 2 == link; }))
      text += tail_text(ladders[link], kNever);
  }
  return text;
}

std::string Harness::ladders_text() const {
  std::string text;
  for (const fabric::Ladder& ladder : recorder_.ladders()) text += formats::to_text(ladder);
  return text;
}

}  // namespace flitlab::testbench
