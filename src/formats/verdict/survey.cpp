#include "formats/verdict/survey.h"

#include <algorithm>
#include <utility>

#include "formats/table.h"

namespace flitlab::formats::verdict {
namespace {

/// False for one that says nothing of training, or is damaged.
bool classify_set(const intake::Unit& unit, Spooled::Head& head) {
  using enum wire::Coding;
  wire::OrderedSet set{};
  if (unit.bytes.size() > set.size()) return false;
  std::ranges::copy(unit.bytes, set.begin());
  for (const wire::Coding coding : {k8b10b, k128b130b, k1b1b}) {
    if (unit.coding.value_or(coding) != coding) continue;
    const auto starts_data = [&](wire::Rate rate) {
      return wire::coding(rate) == coding && set == start_of_data_set(rate);
    };
    head.coding = coding;
    if (unit.bytes.size() == set.size() && decode_training_set(set, coding)) {
      head.kind = Spooled::Kind::kTrainingSet;
    } else if (set == electrical_idle_set(coding)) {
      head.kind = Spooled::Kind::kEios;
    } else if (starts_data(wire::Rate::k8) || starts_data(wire::Rate::k32) || starts_data(wire::Rate::k64)) {
      head.kind = Spooled::Kind::kSds;
    } else {
      continue;
    }
    head.size = set.size();
    return true;
  }
  return false;
}

}  // namespace

void Survey::take(const intake::Unit& unit) {
  if (done()) return;
  if (!unit.way) {
    refusal_ = {
        file_->where(unit.line),
        "nothing says which way this went; give --direction, a file for each direction, or lines that "
        "begin with 'down' or 'up'"};
    return;
  }
  Stream& stream = streams_[*unit.way];
  stream.gap = stream.gap || unit.after_gap;
  if (!unit.unknown.empty()) {
    ++unknown_;
    stream.gap = true;
    return;
  }
  Spooled item{
      .head = {.index = units_, .line = unit.line, .size = static_cast<std::uint32_t>(unit.bytes.size())}};
  if (unit.content == intake::Content::kFlits68 || unit.content == intake::Content::kFlits256) {
    item.head.kind =
        unit.content == intake::Content::kFlits68 ? Spooled::Kind::kFlit68 : Spooled::Kind::kFlit256;
    item.head.after_gap = std::exchange(stream.gap, false) && stream.flits > 0;
    crc_absent_ = crc_absent_ || unit.crc_absent;
    ++stream.flits;
  } else if (const unsigned lane = unit.lane.value_or(0);
             lane < wire::kMaxLanes && classify_set(unit, item.head)) {
    item.head.lane = static_cast<std::uint8_t>(lane);
    stream.trains = stream.trains || item.head.kind == Spooled::Kind::kTrainingSet;
    stream.lanes |= 1U << lane;
    if (std::exchange(stream.last_lane, lane) != lane && stream.sets > 0) ++stream.lane_changes;
    ++stream.sets;
  } else {
    ++passed_over_;
    return;
  }
  ++units_;
  if (std::exchange(last_way_, unit.way).value_or(*unit.way) != unit.way) ++turns_;
  // Times that run backwards cannot order anything.
  constexpr Duration kLaneSkew = std::chrono::microseconds{1};
  const bool backwards = unit.at && *unit.at + kLaneSkew < stream.last_time && item.head.lane == 0;
  if (!unit.at || backwards) ++untimed_;
  item.head.at = stream.last_time = unit.at.value_or(Instant{});
  std::ranges::copy(unit.bytes, item.bytes.begin());
  stream.spool.push(item);
}

void Survey::reject(const intake::BadLine& bad) {
  verdict_.bad_lines.add({file_->where(bad.line), std::string{bad.cause}});
  for (Stream& stream : streams_.values) stream.gap = true;
}

bool Survey::shows_recovery() const {
  return std::ranges::all_of(streams_.values,
                             [](const Stream& stream) { return stream.trains || stream.flits == 0; });
}

Expected<> Survey::finish() {
  if (refusal_) return tl::unexpected{*refusal_};
  if (units_ == 0 && verdict_.bad_lines.count > 0) return tl::unexpected{verdict_.bad_lines.items.front()};
  if (units_ == 0) return fail(file_->name(), "it holds no training set and no flit");
  const auto note = [this](std::uint64_t count, std::string_view what) {
    if (count > 0) verdict_.notes.push_back(fmt::format("{}: {}.", what, grouped(count)));
  };
  note(unknown_, "Passed over for their unknown bits");
  note(passed_over_, "Passed over, as neither a valid TS1, TS2, EIOS or SDS nor a flit");
  if (untimed_ < units_) note(untimed_, "No time is used, since some are missing or run backwards");
  if (crc_absent_) verdict_.notes.emplace_back("The flits come without their CRC, so that was not checked.");
  if (std::ranges::any_of(streams_.values, &Stream::lanes_apart))
    verdict_.notes.emplace_back("The lanes follow one another, so only the lowest was read.");
  return streams_.values[0].spool.rewind().and_then([this] { return streams_.values[1].spool.rewind(); });
}

}  // namespace flitlab::formats::verdict
