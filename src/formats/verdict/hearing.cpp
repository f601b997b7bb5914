#include "formats/verdict/hearing.h"

#include <algorithm>
#include <utility>

#include "base/rules/phy.h"
#include "formats/capture/format.h"
#include "wire/almp.h"
#include "wire/seal256.h"

namespace flitlab::formats::verdict {

using check::BlindSpot;

Hearing::Hearing(Setting setting, const Request& request, Verdict& verdict)
    : setting_{std::move(setting)},
      request_{request},
      verdict_{verdict},
      narrator_{story(), setting_.link, request.ladder},
      checker_{options(), [this](const check::Violation& violation) {
                 report(verdict_.violations, violation);
                 narrator_.add_step(violation.at, violation.line, violation.way,
                                    {.kind = fabric::Ladder::Kind::kViolation,
                                     .name = std::string{violation.rule->id},
                                     .note = violation.detail});
               }} {
  checker_.set_blind(BlindSpot::kNoPolling);
  for (const BlindSpot spot : setting_.blind_spots) checker_.set_blind(spot);
}

bool Hearing::lacks(BlindSpot spot) const { return std::ranges::count(setting_.blind_spots, spot) > 0; }

LinkStory Hearing::story() const {
  LinkStory link{.timed = !lacks(BlindSpot::kNoTimes), .exact = !lacks(BlindSpot::kUnknownProbe)};
  for (const Direction way : {Direction::kDown, Direction::kUp}) link.ports[way].name = setting_.ports[way];
  return link;
}

check::Options Hearing::options() {
  check::Options options = setting_.options;
  options.listeners.on_doubt = [this](const check::Violation& doubt) { report(verdict_.doubts, doubt); };
  if (!request_.ladder) return options;
  options.listeners.on_almp = [this](Direction way, std::uint32_t word) {
    narrator_.add_step(now_, line_, way,
                       {.kind = fabric::Ladder::Kind::kSend, .name = "ALMP " + wire::describe_almp(word)});
  };
  return options;
}

void Hearing::report(Sample<Verdict::Finding>& list, const check::Violation& violation) {
  list.add({.rule = violation.rule,
            .file = setting_.files[violation.way],
            .line = violation.line,
            .at = lacks(BlindSpot::kNoTimes) ? std::nullopt : std::optional{violation.at},
            .way = violation.way,
            .sender = narrator_.name_of(violation.way),
            .detail = violation.detail});
}

void Hearing::handle(const check::Record& record) {
  now_ = record.at;
  line_ = record.line;
  if (std::holds_alternative<wire::Signal>(record.bytes)) {
    narrator_.handle_signal(record);
  } else if (!checker_.mode()) [[unlikely]] {
    assume_mode(record);
  }
  checker_.handle(record);
}

/// A flit has come, and nothing has said what training chose.
void Hearing::assume_mode(const check::Record& record) {
  check::Mode mode{.cxl = true, .cache = true, .mem = true, .mld = true};
  const auto* flit = std::get_if<wire::Flit256>(&record.bytes);
  mode.flit_mode = flit != nullptr;
  mode.cxl = narrator_.outcome().mode != phy::Mode::kPcie;
  if (flit != nullptr && !request_.mode) {
    const auto holds = [flit](wire::Layout256 layout) {
      wire::Flit256 copy = *flit;
      return wire::check(copy, layout).valid;
    };
    mode.latency_optimized = !holds(wire::Layout256::kStandard);
    if (mode.latency_optimized && !holds(wire::Layout256::kLatencyOptimized)) {
      report(verdict_.doubts, {record.at, record.way, &rules::kFlitCodes,
                               "its CRC is wrong for either layout of a flit", record.line});
      return;
    }
  }
  const bool first = !std::exchange(has_assumed_, true);
  if (!request_.mode && first) {
    const check::Mode shown{
        .cxl = mode.cxl, .flit_mode = mode.flit_mode, .latency_optimized = mode.latency_optimized};
    verdict_.notes.push_back(
        fmt::format("The flits were read as '{}'; --mode says otherwise.", capture::to_string(shown)));
  }
  checker_.set_blind(BlindSpot::kNoMode, !request_.mode);
  checker_.join(request_.mode.value_or(mode), request_.from_reset && first);
}

void Hearing::finish(std::optional<Instant> end) {
  checker_.finish(std::max(end.value_or(now_), now_));
  verdict_.link = setting_.link;
  verdict_.tally = checker_.tally();
  verdict_.ladder = narrator_.ladder();
  if (!checker_.was_blind(BlindSpot::kNoOrder)) verdict_.unanswered = checker_.unanswered();
  for (const check::Concession& concession : check::concessions()) {
    if (checker_.was_blind(concession.spot)) verdict_.concessions.push_back(concession);
  }
  for (Sample<Verdict::Finding>* list : {&verdict_.violations, &verdict_.doubts})
    std::ranges::stable_sort(list->items, {}, &Verdict::Finding::line);

  Outcome& outcome = verdict_.outcome = narrator_.outcome();
  const std::optional<check::Mode> mode = checker_.mode();
  if (!mode || outcome.up == false || outcome.flit) return;
  if (!mode->cxl) outcome.mode = phy::Mode::kPcie;
  if (mode->cxl && mode->flit_mode && !checker_.was_blind(BlindSpot::kNoMode))
    outcome.mode = phy::Mode::kCxlVh;
  outcome.flit = !mode->flit_mode          ? phy::FlitFormat::k68
                 : mode->latency_optimized ? phy::FlitFormat::k256LatencyOptimized
                                           : phy::FlitFormat::k256;
}

Expected<Verdict> judge(std::vector<intake::Lines> files, const Request& request) {
  Verdict verdict;
  const auto is_ours = [](const intake::Lines& file) { return capture::is_capture(file.head()); };
  const auto ours = std::ranges::find_if(files, is_ours);
  if (ours != files.end() && files.size() > 1)
    return fail(ours->name(), "this capture holds both directions of one link, so it is checked alone");
  return (ours != files.end() ? hear_ours(*ours, request, verdict) : hear_others(files, request, verdict))
      .map([&] { return std::move(verdict); });
}

}  // namespace flitlab::formats::verdict
