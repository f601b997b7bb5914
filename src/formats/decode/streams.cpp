#include "formats/decode/streams.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace flitlab::formats::decode {
namespace {

/// Keeps of `record` what `other` says too. False if they found different messages.
bool keep_agreed(Record& record, const Record& other) {
  const bool same_kind = record.kind == other.kind;
  if (!same_kind) record.kind = {};
  if (record.group != other.group) record.group = {};
  if (!same_kind || record.text != other.text)
    record.text = fmt::format("{} with unknown bits", record.kind.empty() ? "something" : record.kind);
  record.fields.intersect(other.fields);
  std::erase_if(record.problems, [&](const Problem& problem) {
    return std::ranges::find(other.problems, problem) == other.problems.end();
  });

  const auto [end, other_end] =
      std::ranges::mismatch(record.messages, other.messages, {}, &Record::group, &Record::group);
  const bool same = end == record.messages.end() && other_end == other.messages.end();
  record.messages.erase(end, record.messages.end());
  for (std::size_t i = 0; i < record.messages.size(); ++i) keep_agreed(record.messages[i], other.messages[i]);
  return same;
}

}  // namespace

Streams::Stream& Streams::stream_of(const intake::Unit& unit) {
  Stream& stream = streams_[unit.way ? raw(*unit.way) : 2];
  if (!stream.decoder) {
    Context context = context_;
    if (unit.way) context.way = unit.way;
    stream.decoder = make_(context);
  }
  return stream;
}

bool Streams::must_wait(const intake::Unit& unit) {
  return unit.after_gap || stream_of(unit).decoder->wants_ahead(unit.bytes);
}

void Streams::take(const intake::Unit& unit) {
  if (held_.empty() && !must_wait(unit)) [[likely]] {
    decode(unit);
    return;
  }
  Held& held = held_.emplace_back(
      Held{unit, {unit.bytes.begin(), unit.bytes.end()}, {unit.unknown.begin(), unit.unknown.end()}});
  held.unit.bytes = held.bytes;
  held.unit.unknown = held.unknown;
  release(false);
}

void Streams::reject(const intake::BadLine& bad) {
  held_.push_back({.unit = {{.line = bad.line}}, .fault = std::string{bad.cause}});
  release(false);
}

void Streams::release(bool all) {
  for (; !held_.empty(); held_.pop_front()) {
    const Held& held = held_.front();
    if (held.fault) {
      report_.add_unreadable(held.unit.line, *held.fault);
    } else if (all || held_.size() >= kLookAhead || !must_wait(held.unit)) {
      decode(held.unit);
    } else {
      return;
    }
  }
}

void Streams::finish() {
  release(true);
  for (Stream& stream : streams_) {
    if (!stream.decoder) continue;
    Record& end = report_.open({});
    Record other = end.part();
    stream.decoder->lose(end);
    if (stream.twin) {
      stream.twin->lose(other);
      keep_agreed(end, other);
    }
    report_.add_aside(end);
  }
}

void Streams::prepare(Decoder& decoder, const intake::Unit& unit, Record& record) const {
  if (unit.after_gap) decoder.lose(record);
  if (!decoder.wants_ahead(unit.bytes)) return;
  std::vector<ByteView> ahead{unit.bytes};
  for (std::size_t i = 1; i < held_.size(); ++i) {
    const Held& next = held_[i];
    if (next.fault || next.unit.way != unit.way) continue;
    if (next.unit.after_gap) break;
    ahead.push_back(next.unit.bytes);
  }
  decoder.look_ahead(ahead, record);
}

void Streams::decode(const intake::Unit& unit) {
  if (refusal_) return;
  Stream& stream = stream_of(unit);
  Record& record = report_.open(unit);
  if (stream.twin || !unit.unknown.empty()) [[unlikely]] {
    decode_twice(stream, unit, record);
  } else {
    if (!held_.empty()) prepare(*stream.decoder, unit, record);
    stream.decoder->take(unit, record);
  }
  if (record.refusal.empty()) {
    report_.add(record);
  } else {
    refusal_ = {unit.line, record.refusal};
  }
}

void Streams::decode_twice(Stream& stream, const intake::Unit& unit, Record& record) {
  if (!stream.twin) stream.twin = stream.decoder->clone();
  Bytes ones{unit.bytes.begin(), unit.bytes.end()};
  int unknown_bits = 0;
  for (std::size_t i = 0; i < unit.unknown.size(); ++i) {
    ones[i] |= unit.unknown[i];
    unknown_bits += std::popcount(unit.unknown[i]);
  }
  intake::Unit raised = unit;
  raised.bytes = ones;

  record.doubtful = unknown_bits > 0;
  Record other = record.part();
  prepare(*stream.decoder, unit, record);
  prepare(*stream.twin, unit, other);
  stream.decoder->take(unit, record);
  stream.twin->take(raised, other);
  if (!keep_agreed(record, other)) {
    record.warn("unknown bits hide which messages follow, and those are left out");
    stream.decoder->lose(other);
    stream.twin.reset();
  }
  if (record.doubtful) {
    const auto first = std::ranges::find_if(unit.unknown, [](std::uint8_t mask) { return mask != 0; });
    record.error("{} bits are unknown, the first in byte {}, so it cannot be checked", unknown_bits,
                 first - unit.unknown.begin());
  }
}

}  // namespace flitlab::formats::decode
