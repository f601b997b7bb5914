#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "formats/capture/format.h"
#include "formats/intake/reader.h"
#include "formats/verdict/hearing.h"
#include "formats/verdict/survey.h"

namespace flitlab::formats::verdict {
namespace {

/// The fastest rate of each coding, by which any count of sets takes the least time. With 8b/10b it is that
/// of Polling and Configuration.
constexpr std::array kRateOfCoding{wire::Rate::k2_5, wire::Rate::k32, wire::Rate::k64};

/// In our `$readmemh` file of a PCIe link outside Flit Mode.
constexpr std::string_view kPayloadHeading = "Words of 512 bits";

/// Makes records of one direction's sets and flits. A round of sets, one on each lane, is a signal if it
/// differs from the last.
class Transcriber {
 public:
  Transcriber(Direction way, const Survey::Stream& stream, Hearing& hearing)
      : hearing_{hearing},
        lanes_{stream.lanes_apart() ? 1U << static_cast<unsigned>(std::countr_zero(stream.lanes))
                                    : stream.lanes},
        trains_{stream.trains},
        record_{.way = way} {}

  void take(const Spooled& item, Instant now) {
    const Spooled::Head& head = item.head;
    const bool set = head.kind <= Spooled::Kind::kSds;
    if (set && !wire::has_lane(lanes_, head.lane)) return;
    const wire::Rate rate = kRateOfCoding[raw(head.coding)];
    if (head.kind > Spooled::Kind::kEios || wire::has_lane(round_.lanes, head.lane) || rate != round_.rate)
      end_round();
    record_.at = now;
    if (round_.lanes == 0) record_.line = head.line;
    if (head.kind == Spooled::Kind::kSds) {
      begin_data(rate, wire::Framing::Unit::kSymbols);
    } else if (set) {
      round_.rate = rate;
      round_.lanes |= 1U << head.lane;
      std::ranges::copy(std::span{item.bytes}.first(head.size), round_.sets[head.lane].begin());
      if (round_.lanes == lanes_) end_round();
    } else {
      take_flit(item);
    }
  }

  void end_round() {
    if (round_.lanes == 0) return;
    if (round_ != last_) {
      record_.bytes = last_ = round_;
      hearing_.handle(record_);
    }
    hearing_.narrator().count_set(record_.way);
    ++rounds_;
    round_ = {.kind = wire::Signal::Kind::kOrderedSets};
  }

  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }

 private:
  void take_flit(const Spooled& item) {
    const bool large = item.head.kind == Spooled::Kind::kFlit256;
    // The sets at the rates above 5 GT/s may have been left out.
    begin_data(std::max(last_.rate, wire::Rate::k32),
               large ? wire::Framing::Unit::kFlit256 : wire::Framing::Unit::kFlit68);
    if (item.head.after_gap) hearing_.checker().handle_gap();
    if (large) {
      record_.bytes.emplace<wire::Flit256>().bytes = item.bytes;
    } else {
      auto& [id, flit] = record_.bytes.emplace<check::Framed68>();
      id = {item.bytes[0], item.bytes[1]};
      std::ranges::copy(std::span{item.bytes}.subspan(2, wire::kPayloadBytes), flit.payload.begin());
      flit.crc = {item.bytes[66], item.bytes[67]};
      if (id == protocol_id(wire::Protocol::kNull, false) || id == protocol_id(wire::Protocol::kNull, true))
        return;
    }
    hearing_.handle(record_);
  }

  void begin_data(wire::Rate rate, wire::Framing::Unit unit) {
    if (last_.kind == wire::Signal::Kind::kDataStream || (!trains_ && last_.lanes == 0)) return;
    wire::Lanes in_link = 0;
    for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
      const auto set = decode_training_set(last_.sets[lane], coding(last_.rate));
      if (set && set->lane != wire::kPad) in_link |= 1U << lane;
    }
    last_ = {.kind = wire::Signal::Kind::kDataStream,
             .rate = rate,
             .lanes = in_link != 0 ? in_link : lanes_,
             .framing = {.unit = unit}};
    record_.bytes = last_;
    hearing_.handle(record_);
  }

  Hearing& hearing_;
  wire::Lanes lanes_;
  bool trains_;
  check::Record record_;
  wire::Signal round_{.kind = wire::Signal::Kind::kOrderedSets};
  wire::Signal last_;
  std::uint64_t rounds_ = 0;
};

Hearing::Setting setting_of(const Survey& survey, const std::vector<intake::Lines>& files) {
  using enum check::BlindSpot;
  Hearing::Setting setting{.files = {{files.front().name(), files.back().name()}},
                           .blind_spots = {kUnknownProbe}};
  if (!survey.timed()) setting.blind_spots.push_back(kNoTimes);
  if (!survey.ordered()) setting.blind_spots.push_back(kNoOrder);
  if (!survey.shows_recovery()) setting.blind_spots.push_back(kNoTraining);
  return setting;
}

/// By time, or else as the files have them. Returns the number of rounds of sets.
std::uint64_t merge(Survey& survey, Hearing& hearing) {
  using enum Direction;
  check::Both<Transcriber> transcribers{
      {Transcriber{kDown, survey.stream(kDown), hearing}, Transcriber{kUp, survey.stream(kUp), hearing}}};
  check::Both<Spooled> next;
  check::Both<bool> more{
      {survey.stream(kDown).spool.pop(next[kDown]), survey.stream(kUp).spool.pop(next[kUp])}};
  const auto rank = [&](Direction way) {
    return std::pair{survey.timed() ? next[way].head.at : Instant{}, next[way].head.index};
  };
  for (Instant now; more[kDown] || more[kUp];) {
    const Direction way = !more[kUp] || (more[kDown] && rank(kDown) < rank(kUp)) ? kDown : kUp;
    now = std::max(now, rank(way).first);
    transcribers[way].take(next[way], now);
    more[way] = survey.stream(way).spool.pop(next[way]);
  }
  for (Transcriber& transcriber : transcribers.values) transcriber.end_round();
  return transcribers[kDown].rounds() + transcribers[kUp].rounds();
}

/// A `$readmemh` file of ours says which way it goes.
Expected<> heed_heading(intake::Lines& file, bool one_of_two, intake::Options& options) {
  const std::optional<Direction> named = capture::way_of_readmemh(file.head());
  if (!named) return {};
  if (file.head().find(kPayloadHeading) != std::string_view::npos) {
    return fail(file.name(),
                "it holds the stream of a PCIe link, which has no flits; check the link's .capture file");
  }
  if (options.way.value_or(*named) != *named) {
    return fail(file.name(), "its heading says that it goes {}{}", *named == Direction::kUp ? "up" : "down",
                one_of_two ? "; of two files, the first goes down and the second up" : "");
  }
  options.way = named;
  return {};
}

}  // namespace

Expected<> hear_others(std::vector<intake::Lines>& files, const Request& request, Verdict& verdict) {
  Survey survey{verdict};
  for (std::size_t i = 0; i < files.size() && !survey.done(); ++i) {
    intake::Options options = request.input;
    if (files.size() > 1) options.way = static_cast<Direction>(i);
    if (Expected<> agreed = heed_heading(files[i], files.size() > 1, options); !agreed) return agreed;
    survey.begin(files[i]);
    const Expected<intake::Summary> summary = intake::read(files[i], options, survey);
    if (!summary) return tl::unexpected{summary.error()};
    for (const std::string& note : summary->notes)
      verdict.notes.push_back(files.size() > 1 ? fmt::format("{}: {}", files[i].name(), note) : note);
  }
  return survey.finish().map([&] {
    Hearing hearing{setting_of(survey, files), request, verdict};
    const std::uint64_t rounds = merge(survey, hearing);
    hearing.finish(std::nullopt);
    verdict.tally.ordered_sets = rounds;
  });
}

}  // namespace flitlab::formats::verdict
