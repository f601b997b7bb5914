#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/io/enumerator.h"

namespace flitlab::host {

/// Tells those who use a device's BARs what its host knows of it.
struct Lease {
  enum class State : std::uint8_t {
    kThere,
    kAway,  ///< It has been reset, and will get the same addresses when it is back.
    kGone,  ///< For good.
  };

  State state = State::kThere;
  std::vector<std::function<void()>> on_change;
};

/// A host's leases, by the port that each device is behind.
class Leases {
 public:
  /// Of a device that is there.
  std::shared_ptr<Lease> take(const Path& device);

  /// What was behind the port has been reset, or even `removed`.
  void handle_loss(const Path& port, bool removed);
  void handle_arrival(const Path& port, const Hierarchy& hierarchy);

  /// A sentence for each device that is away.
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  std::map<Path, std::shared_ptr<Lease>> leases_;
};

}  // namespace flitlab::host
