#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "mgmt/cci.h"
#include "mgmt/pinned.h"

namespace flitlab::mgmt {

/// Command set 02h (CXL 3.1 §8.2.9.3). No package is run, so only its revision is kept: the printable text
/// with which it begins, or else its CRC-32.
class Firmware : Pinned {
 public:
  static constexpr Duration kPartTimeout = std::chrono::seconds{30};

  explicit Firmware(Cci& cci);

  [[nodiscard]] const std::string& revision() const { return revisions_[active_ - 1]; }
  /// Activates what is staged.
  void reset();

 private:
  /// What is known of a package up to some point.
  struct Package {
    std::uint64_t bytes = 0;
    std::uint32_t crc = 0;
    std::string title;

    [[nodiscard]] Package with(const Bytes& part) const;
  };
  struct Transfer {
    unsigned interface = 0;
    Instant heard;
    Package before;  // Its last part, which may come again.
    Package after;
  };

  [[nodiscard]] Bytes info() const;
  Outcome transfer(const cci::TransferFw& input, const Origin& origin);
  [[nodiscard]] Verdict check_stage(cci::TransferAction action, const Origin& origin) const;
  Verdict take_part(const cci::TransferFw& input, const Origin& origin);
  Outcome activate(cci::ActivateFw input, const Origin& origin);
  [[nodiscard]] Verdict check_slot(unsigned slot) const;

  const sim::Scheduler& scheduler_;
  std::array<std::string, 4> revisions_{"factory"};  // Slots count from 1.
  unsigned active_ = 1;
  unsigned staged_ = 0;
  std::optional<Transfer> transfer_;
};

}  // namespace flitlab::mgmt
