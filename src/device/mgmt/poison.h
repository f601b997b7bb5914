#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "device/mgmt/media_job.h"
#include "device/mgmt/partition.h"
#include "device/mgmt/subject.h"
#include "wire/cci/memory_device.h"

namespace flitlab::device {

/// The poison list, injection and Scan Media (CXL 3.1 §8.2.9.9.4). The poison itself is in the store.
class Poison {
 public:
  static constexpr std::uint16_t kListRecords = 256;  ///< And as many results of a scan.
  static constexpr std::uint16_t kInjectLimit = 128;

  Poison(const Subject& subject, const Partition& partition, MediaJob& job);

  /// A write has brought poison to the line, or taken it away.
  void handle_write(Dpa line, bool poisoned);
  /// The store has been cleared.
  void forget_all();
  /// Injected poison does not outlast it.
  void reset();

 private:
  using Transaction = cci::GeneralMediaEvent::Transaction;
  struct Lines {
    Dpa first{};
    Dpa end{};
    bool operator==(const Lines&) const = default;
  };
  /// Where a list that did not fit one response goes on.
  struct Bookmark {
    Lines asked;
    Dpa next{};
  };

  [[nodiscard]] tl::expected<Lines, mgmt::Refusal> locate(const cci::MediaRange& range) const;
  [[nodiscard]] cci::MediaError record(Dpa line) const;
  void add(Dpa line);
  void log(Dpa line, Transaction transaction);

  Bytes list(Lines asked, bool restart, std::size_t room);
  Outcome inject(Dpa line);

  [[nodiscard]] Duration scan_time(Lines lines) const;
  Verdict begin_scan(const cci::ScanMedia& input, const mgmt::Cci::Finish& finish);
  void end_scan(Lines lines, bool logs);
  Outcome scan_results(std::size_t room);

  Subject subject_;
  const Partition& partition_;
  MediaJob& job_;
  std::set<Dpa> listed_;
  std::set<Dpa> injected_;
  std::optional<std::uint64_t> overflowed_at_;
  std::optional<Bookmark> bookmark_;
  bool scanning_ = false;
  std::optional<cci::ScanResults> results_;  // What has not been fetched. None before the first scan.
};

}  // namespace flitlab::device
