#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mgmt/timestamp.h"

namespace flitlab::mgmt {

/// Command set 04h (CXL 3.1 §8.2.9.5): the Command Effects Log, a debug log of the latest refusals in words,
/// and a dump of the interface's counters.
class Logs : Pinned {
 public:
  Logs(Cci& cci, const Timestamp& timestamp);

  void reset() { fetch_ = Fetch::kNone; }

 private:
  /// Of the state dump, which is read in sequence from offset 0.
  enum class Fetch : std::uint8_t { kNone, kBegun, kInterrupted };

  /// None if there is no such log.
  [[nodiscard]] std::optional<Bytes> content(const wire::Uuid& id, const Origin& origin) const;
  [[nodiscard]] std::vector<cci::SupportedLog> supported(const Origin& origin) const;
  [[nodiscard]] Outcome sub_list(cci::GetLogSubList input, const Origin& origin) const;
  Outcome get(const cci::GetLog& input, const Origin& origin);
  Outcome clear(const wire::Uuid& id, const Origin& origin);
  Outcome populate(const wire::Uuid& id, const Origin& origin);
  void replace_dump(cci::StateDump dump);

  Cci& cci_;
  const Timestamp& timestamp_;
  cci::StateDump dump_;
  Fetch fetch_ = Fetch::kNone;
};

}  // namespace flitlab::mgmt
