#include "coherence/checker.h"

#include <span>

#include "base/bytes.h"
#include "base/random.h"
#include "coherence/pool.h"

namespace flitlab::coherence {
namespace {

/// An unwritten line reads as zero. A poisoned write leaves nothing but its version, which no check accepts.
Line contents(Hpa line, std::uint64_t version, bool poison) {
  Line data{};
  store(data, version);
  if (version == 0 || poison) return data;
  for (std::size_t at = sizeof version; at < kLineBytes; at += sizeof version)
    store(std::span{data}.subspan(at), mix(mix(raw(line) + at) + version));
  return data;
}

int count(bool holds) { return holds ? 1 : 0; }

}  // namespace

wire::Block Checker::write(Hpa line, bool poison) {
  return {contents(line, ++lines_[line_number(line)].version, poison), poison};
}

std::uint64_t Checker::latest(Hpa line) const {
  const Record* record = lines_.find(line_number(line));
  return record ? record->version : 0;
}

std::optional<std::uint64_t> Checker::version_of(Hpa line, const Line& data) {
  const auto version = load<std::uint64_t>(data);
  return data == contents(line, version, false) ? std::optional{version} : std::nullopt;
}

bool Checker::change_state(Hpa line, wire::Mesi from, wire::Mesi to) {
  Record& record = lines_[line_number(line)];
  const int copies = count(is_valid(to)) - count(is_valid(from));
  const int writers = count(is_writable(to)) - count(is_writable(from));
  record.copies += copies;
  record.writers += writers;
  const bool holds = (copies <= 0 && writers <= 0) || record.writers == 0 || record.copies == 1;
  if (record.copies == 0 && record.version == 0) lines_.erase(line_number(line));
  return holds;
}

}  // namespace flitlab::coherence
