#include "fabric/ladder_sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace flitlab::fabric {
namespace {

using Step = Ladder::Step;
using wire::Decoded;
using wire::Signal;

/// Runs of numbers that go up or down by one, and of PAD: "0-7,PAD".
std::string ranges(const std::vector<std::uint8_t>& numbers) {
  std::vector<std::string> parts;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    const int step = first + 1 < numbers.size() ? numbers[first + 1] - numbers[first] : 0;
    while (std::abs(step) <= 1 && last + 1 < numbers.size() && numbers[last + 1] - numbers[last] == step)
      ++last;
    parts.push_back(numbers[first] == wire::kPad      ? "PAD"
                    : numbers[first] == numbers[last] ? fmt::format("{}", numbers[first])
                                                      : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

Step sets_of(const Signal& signal) {
  std::vector<wire::TrainingSet> sets;
  std::vector<std::uint8_t> links;
  std::vector<std::uint8_t> lanes;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (!wire::has_lane(signal.lanes, lane)) continue;
    const auto set = decode_training_set(signal.sets[lane], coding(signal.rate));
    if (signal.sets[lane] == electrical_idle_set(coding(signal.rate))) return {.name = "EIOS"};
    if (!set) continue;
    sets.push_back(*set);
    links.push_back(set->link);
    lanes.push_back(set->lane);
  }
  if (sets.empty()) return {.name = "another ordered set"};
  Step step{.name = std::string{name(sets.front())},
            .fields = {{"link", ranges(links)}, {"lane", ranges(lanes)}}};
  std::ranges::move(decoded_fields(sets.front()), std::back_inserter(step.fields));
  return step;
}

Step data_stream_of(const Signal& signal) {
  constexpr std::array kNames{"idle data", "NULL flits", "IDLE flits"};  // By Framing::Unit.
  Step step{.name = kNames[raw(signal.framing.unit)],
            .fields = {{"width", static_cast<double>(wire::width(signal.lanes))}}};
  if (signal.framing.sync_header_bypass) step.fields.push_back({"sync_header_bypass", true});
  if (signal.reversed) step.fields.push_back({"reversed", true});
  return step;
}

Step step_of(const Signal& signal) {
  if (signal.kind == Signal::Kind::kElectricalIdle) return {.name = "electrical idle"};
  if (signal.kind == Signal::Kind::kBeacon) return {.name = "Beacon"};
  Step step = signal.kind == Signal::Kind::kDataStream ? data_stream_of(signal) : sets_of(signal);
  step.fields.insert(step.fields.begin(), Decoded{"rate", gigatransfers(signal.rate)});
  return step;
}

Step step_of(const events::VlsmStep& step) {
  const std::string_view vlsm = name(step.vlsm);
  switch (step.kind) {
    case events::VlsmStep::Kind::kSnapshot:
      return {.kind = Ladder::Kind::kRemark,
              .name = fmt::format("{} snapshot {}", vlsm, name(step.from)),
              .note = std::string{step.cause}};
    case events::VlsmStep::Kind::kResolution:
      return {.kind = Ladder::Kind::kRemark,
              .name = fmt::format("{} resolves to {}", vlsm, name(step.to)),
              .note = fmt::format("Table 5-4 row {}, sent {}, received {}", step.row, name(step.from),
                                  name(step.received))};
    case events::VlsmStep::Kind::kTransition: break;
  }
  return {.name = fmt::format("{} vLSM {}", vlsm, name(step.to)),
          .note = step.row == 0 ? std::string{step.cause}
                                : fmt::format("{} (Table 5-3 row {})", step.cause, step.row)};
}

}  // namespace

Step sent_step(const Signal& signal) {
  Step step = step_of(signal);
  step.kind = Ladder::Kind::kSend;
  return step;
}

void record_training(events::Stream& events, LadderRecorder& recorder) {
  events.phy.transitions.subscribe([&recorder](const events::LtssmTransition& event) {
    recorder.add(event.port, {.at = event.at,
                              .kind = Ladder::Kind::kState,
                              .name = std::string{name(event.to)},
                              .note = event.cause});
  });
  events.phy.signals.subscribe([&recorder](const events::SignalSent& event) {
    Step step = sent_step(event.signal);
    step.at = event.at;
    const bool counted = event.signal.kind == Signal::Kind::kOrderedSets;
    recorder.begin_run(event.port, std::move(step), counted ? std::optional{event.period} : std::nullopt);
  });
  events.phy.rewritten.subscribe([&recorder](const events::SetsRewritten& event) {
    recorder.add(event.port, {.at = event.at,
                              .kind = Ladder::Kind::kReceive,
                              .name = std::string{name(event.set)},
                              .fields = decoded_fields(event.set)});
  });
}

void record_link_states(events::Stream& events, LadderRecorder& recorder) {
  events.phy.transitions.subscribe([&recorder](const events::LtssmTransition& event) {
    using enum events::LtssmState;
    // CXL has no use for L0 below 8 GT/s.
    const bool in_recovery =
        (event.to == kRcvrLock && event.from >= kL0) || event.cause.find("timeout") != std::string::npos;
    if (event.to != kDetectQuiet && (event.rate < wire::Rate::k8 || (event.to < kL0 && !in_recovery))) return;
    recorder.add(event.port, {.at = event.at,
                              .kind = Ladder::Kind::kState,
                              .name = std::string{name(event.to)},
                              .note = event.cause});
  });
}

void record_arbmux(events::Stream& events, LadderRecorder& recorder) {
  events.arbmux.almps.subscribe([&recorder](const events::AlmpSent& event) {
    recorder.add(
        event.port,
        {.at = event.at, .kind = Ladder::Kind::kSend, .name = "ALMP " + wire::describe_almp(event.word)});
  });
  events.arbmux.steps.subscribe([&recorder](const events::VlsmStepped& event) {
    Step step = step_of(event.step);
    step.at = event.at;
    recorder.add(event.port, std::move(step));
  });
  events.arbmux.remarks.subscribe([&recorder](const events::ArbMuxRemark& event) {
    recorder.add(event.port, {.at = event.at, .kind = Ladder::Kind::kRemark, .name = event.text});
  });
}

void record_faults_and_violations(events::Stream& events, LadderRecorder& recorder) {
  events.phy.faults.subscribe([&recorder](const events::FaultInjected& event) {
    recorder.add_between(event.port, {.at = event.at, .kind = Ladder::Kind::kFault, .name = event.what});
  });
  events.violations.subscribe([&recorder](const events::Violation& event) {
    recorder.add(event.port, {.at = event.at,
                              .kind = Ladder::Kind::kViolation,
                              .name = std::string{event.rule->id},
                              .note = event.detail});
  });
}

}  // namespace flitlab::fabric
