#include <fmt/core.h>

#include <optional>
#include <utility>

#include "formats/capture/format.h"
#include "formats/verdict/hearing.h"

namespace flitlab::formats::verdict {
namespace {

/// Takes each entry of a capture. Those before its first record make the setting.
class EntryReader {
 public:
  EntryReader(const intake::Lines& file, const Request& request, Verdict& verdict)
      : file_{file}, request_{request}, verdict_{verdict} {
    setting_.files = {{file.name(), file.name()}};
    setting_.blind_spots = {check::BlindSpot::kNoOrder};
  }

  void operator()(capture::Remark /*remark*/) {}
  void operator()(capture::Heading /*heading*/) {
    if (std::exchange(headed_, true)) refusal_ = "a second capture begins here; check each by itself";
  }
  void operator()(const capture::Name& name) {
    using Of = capture::Name::Of;
    (name.of == Of::kLink ? setting_.link
                          : setting_.ports[name.of == Of::kDsp ? Direction::kDown : Direction::kUp]) =
        name.text;
  }
  void operator()(capture::Reaction reaction) { setting_.options.reaction = reaction.time; }
  void operator()(capture::TaggedWriteback /*option*/) { setting_.options.tagged_writeback = true; }
  void operator()(capture::Gap /*gap*/) { hearing().checker().handle_gap(); }
  void operator()(capture::End end) { end_ = end.at; }
  void operator()(const check::Mode& mode) { hearing().checker().join(mode); }
  void operator()(const check::Excuse& excuse) { hearing().checker().excuse(excuse); }
  void operator()(check::Record& record) {
    const bool sent = record.probe == check::Record::Probe::kTransmitter;
    if (request_.input.way.value_or(record.way) != record.way) return;
    if (sent && !std::exchange(seen_[record.way], true) && seen_[opposite(record.way)])
      hearing().checker().set_blind(check::BlindSpot::kNoOrder, false);
    record.line = file_.number();
    if (keeps_order(record)) hearing().handle(record);
  }

  void reject(const std::string& cause) {
    if (!headed_) refusal_ = cause;
    verdict_.bad_lines.add({file_.where(file_.number()), cause});
    if (hearing_) hearing_->checker().handle_gap();
  }

  [[nodiscard]] bool headed() const { return headed_; }
  /// Why the rest cannot be read, or empty.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  Expected<> finish() {
    if (latest_.line == 0 && verdict_.bad_lines.count == 0)
      return fail(file_.name(), "it holds no signal and no flit, as when --from is after the run's end");
    if (!end_) verdict_.notes.emplace_back("The capture has no 'end' line, so it may have been cut short.");
    hearing().finish(end_);
    return {};
  }

 private:
  struct Moment {
    Instant at;
    std::uint64_t line = 0;
  };

  /// Lines out of order would be blamed on the ports. A port's own are strictly in order, and others may
  /// cross by the time that a flit is under way.
  bool keeps_order(const check::Record& record) {
    const bool sent = record.probe == check::Record::Probe::kTransmitter;
    Moment& last_sent = last_sent_[record.way];
    const bool overtaken = sent && record.at < last_sent.at;
    if (overtaken || record.at + setting_.options.reaction < latest_.at) {
      refusal_ = fmt::format("its time is before that of line {}; a capture's lines must be in order of time",
                             (overtaken ? last_sent : latest_).line);
      return false;
    }
    if (sent) last_sent = {record.at, record.line};
    if (record.at >= latest_.at) latest_ = {record.at, record.line};
    return true;
  }

  Hearing& hearing() { return hearing_ ? *hearing_ : hearing_.emplace(setting_, request_, verdict_); }

  const intake::Lines& file_;
  const Request& request_;
  Verdict& verdict_;
  Hearing::Setting setting_;
  std::optional<Hearing> hearing_;
  bool headed_ = false;
  check::Both<bool> seen_;
  check::Both<Moment> last_sent_;
  Moment latest_;
  std::optional<Instant> end_;
  std::string refusal_;
};

}  // namespace

Expected<> hear_ours(intake::Lines& file, const Request& request, Verdict& verdict) {
  EntryReader reader{file, request, verdict};
  while (const std::optional<std::string_view> line = file.next()) {
    Expected<capture::Entry> entry = capture::parse(*line);
    if (entry && !reader.headed() && !std::holds_alternative<capture::Heading>(*entry) &&
        !std::holds_alternative<capture::Remark>(*entry)) {
      return fail(file.where(file.number()),
                  "these lines lack their capture's heading, and with it the link's mode; to check a part of "
                  "a run, write it with --from and --until");
    }
    entry ? std::visit(reader, *entry) : reader.reject(entry.error().cause);
    if (!reader.refusal().empty()) return fail(file.where(file.number()), "{}", reader.refusal());
  }
  return file.status().and_then([&] { return reader.finish(); });
}

}  // namespace flitlab::formats::verdict
