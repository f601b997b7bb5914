#include "device/mgmt/poison.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace flitlab::device {
namespace {

std::size_t media_errors_in(std::size_t room) {
  return (room - std::min(room, cci::kMediaErrorsHeaderBytes)) / cci::MediaError::kBytes;
}

}  // namespace

Poison::Poison(const Subject& subject, const Partition& partition, MediaJob& job)
    : subject_{subject}, partition_{partition}, job_{job} {
  subject.serve_media<cci::MediaRange>(cci::kGetPoisonList, [this](const auto& range, const Origin& origin) {
    const bool restart = (range.address & cci::MediaRange::kRestart) != 0;
    return locate(range).map([&](Lines asked) { return list(asked, restart, origin.room); });
  });
  subject.serve_media<std::uint64_t>(cci::kInjectPoison, [this](std::uint64_t address, const Origin&) {
    return locate({address, 1}).and_then([this](Lines line) { return inject(line.first); });
  });
  subject.serve_media<cci::ClearPoison>(cci::kClearPoison,
                                        [this](const cci::ClearPoison& input, const Origin&) {
                                          return locate({input.address, 1}).map([&](Lines line) {
                                            subject_.store.write(line.first, {.data = input.data});
                                            return Bytes{};
                                          });
                                        });
  subject.serve_media<cci::MediaRange>(cci::kGetScanCapabilities, [this](const auto& range, const Origin&) {
    return locate(range).map([this](Lines lines) {
      const auto time = std::chrono::ceil<std::chrono::milliseconds>(scan_time(lines));
      return wire::pack(std::max(static_cast<std::uint32_t>(time.count()), 1U));  // 0 would mean unknown.
    });
  });
  subject.component.cci().serve_in_background<cci::ScanMedia>(
      cci::kScanMedia,
      [this](const auto& input, const Origin&, const auto& finish) { return begin_scan(input, finish); });
  subject.serve_media(cci::kGetScanResults,
                      [this](auto, const Origin& origin) { return scan_results(origin.room); });
}

tl::expected<Poison::Lines, mgmt::Refusal> Poison::locate(const cci::MediaRange& range) const {
  const std::uint64_t first = range.address / kLineBytes;
  const std::uint64_t all = subject_.endpoint.capacity() / kLineBytes;
  if (first >= all || range.lines > all - first) {
    return refuse(Code::kInvalidPhysicalAddress, "{} line(s) from {:#x} run past the capacity, {:#x}",
                  range.lines, first * kLineBytes, subject_.endpoint.capacity());
  }
  // After the address: Linux asks for the empty rest of a device that is all mapped, and accepts only that
  // code.
  if (range.lines == 0) return refuse(Code::kInvalidInput, "its range is empty");
  return Lines{Dpa{first * kLineBytes}, Dpa{(first + range.lines) * kLineBytes}};
}

// The list.

void Poison::handle_write(Dpa line, bool poisoned) {
  injected_.erase(line);
  if (!poisoned) {
    listed_.erase(line);
  } else if (!listed_.contains(line)) {
    add(line);
    log(line, Transaction::kHostWrite);
  }
}

/// Once it has overflowed, the list takes nothing more until a scan rebuilds it.
void Poison::add(Dpa line) {
  if (!overflowed_at_ && listed_.size() == kListRecords) overflowed_at_ = subject_.component.timestamp();
  if (!overflowed_at_) listed_.insert(line);
}

void Poison::log(Dpa line, Transaction transaction) {
  using Event = cci::GeneralMediaEvent;
  Event event{.address = raw(line) | (partition_.is_volatile(line) ? Event::kVolatile : 0),
              .transaction = transaction};
  if (!listed_.contains(line)) event.descriptor |= Event::kListOverflow;
  const bool injected = transaction == Transaction::kInjection;
  subject_.component.log_event(injected ? cci::Severity::kInformational : cci::Severity::kWarning,
                               Event::kType, wire::pack(event));
}

cci::MediaError Poison::record(Dpa line) const {
  return {raw(line) | (injected_.contains(line) ? cci::MediaError::kInjected : cci::MediaError::kExternal)};
}

Bytes Poison::list(Lines asked, bool restart, std::size_t room) {
  using cci::PoisonList;
  PoisonList output{.overflow_timestamp = overflowed_at_.value_or(0)};
  if (overflowed_at_) output.flags |= PoisonList::kOverflow;
  if (scanning_) output.flags |= PoisonList::kScanning;
  if (restart) output.flags |= PoisonList::kRestartAck;
  const std::optional<Bookmark> bookmark = std::exchange(bookmark_, std::nullopt);
  const bool goes_on = !restart && bookmark && bookmark->asked == asked;
  const auto end = listed_.lower_bound(asked.end);
  auto next = listed_.lower_bound(goes_on ? bookmark->next : asked.first);
  for (; next != end && output.records.size() < media_errors_in(room); ++next)
    output.records.push_back(record(*next));
  if (next != end) {
    output.flags |= PoisonList::kMore;
    bookmark_ = Bookmark{asked, *next};
  }
  return wire::pack(std::move(output));
}

Outcome Poison::inject(Dpa line) {
  if (subject_.store.read(line).poison) return {};
  if (injected_.size() == kInjectLimit)
    return refuse(Code::kInjectPoisonLimitReached, "{} lines hold injected poison already", kInjectLimit);
  subject_.store.set_poison(line, true);
  injected_.insert(line);
  add(line);
  log(line, Transaction::kInjection);
  return {};
}

void Poison::forget_all() {
  listed_.clear();
  injected_.clear();
  overflowed_at_.reset();
  bookmark_.reset();
  if (results_) results_.emplace();
}

void Poison::reset() {
  for (const Dpa line : std::exchange(injected_, {})) {
    subject_.store.set_poison(line, false);
    listed_.erase(line);
  }
  bookmark_.reset();
  scanning_ = false;
  results_.reset();
}

// Scan Media.

/// A pass over all the media takes as long as Sanitize does.
Duration Poison::scan_time(Lines lines) const {
  const double part = static_cast<double>(raw(lines.end) - raw(lines.first)) /
                      static_cast<double>(subject_.endpoint.capacity());
  return std::chrono::ceil<Duration>(subject_.config.sanitize_time * part);
}

Verdict Poison::begin_scan(const cci::ScanMedia& input, const mgmt::Cci::Finish& finish) {
  const bool logs = (input.flags & cci::ScanMedia::kNoEventLog) == 0;
  return subject_.check_media().and_then([&] { return locate(input.range); }).map([&](Lines lines) {
    scanning_ = true;
    results_.emplace();
    subject_.component.cci().allow_abort([this] {
      job_.cancel();
      scanning_ = false;
    });
    job_.start(scan_time(lines), [this, lines, logs, finish] {
      end_scan(lines, logs);
      finish({});
    });
  });
}

void Poison::end_scan(Lines lines, bool logs) {
  scanning_ = false;
  const bool rebuilds = lines == Lines{Dpa{}, Dpa{subject_.endpoint.capacity()}};
  const std::set<Dpa> known = rebuilds ? std::exchange(listed_, {}) : listed_;
  if (rebuilds) overflowed_at_.reset();
  cci::ScanResults& results = *results_;
  for (const Dpa line : subject_.store.poisoned_lines()) {
    if (line < lines.first || line >= lines.end) continue;
    if (rebuilds) add(line);
    if (results.records.size() == kListRecords) {
      results.flags = cci::ScanResults::kStoppedPrematurely;
      results.restart = {raw(line), (raw(lines.end) - raw(line)) / kLineBytes};
      return;
    }
    results.records.push_back(record(line));
    if (logs && !known.contains(line)) log(line, Transaction::kScan);
  }
}

Outcome Poison::scan_results(std::size_t room) {
  if (scanning_) return refuse(Code::kBusy, "the scan is still running");
  if (!results_) return refuse(Code::kUnsupported, "there has been no Scan Media since the last reset");
  cci::ScanResults output = *results_;
  std::vector<cci::MediaError>& left = results_->records;
  output.records.resize(std::min(left.size(), media_errors_in(room)));
  left.erase(left.begin(), left.begin() + std::ssize(output.records));
  if (!left.empty()) output.flags |= cci::ScanResults::kMore;
  return wire::pack(std::move(output));
}

}  // namespace flitlab::device
