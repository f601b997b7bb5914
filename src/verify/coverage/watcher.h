#pragma once

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fabric/system.h"
#include "verify/coverage/bins.h"

// Each group of bins has one file, in which the same functions name what is listed and what is hit.

namespace flitlab::coverage {

/// What a bin is crossed with.
enum class Flits : std::uint8_t { k68, k256, kAny };
inline constexpr std::array kFlitModes{Flits::k68, Flits::k256};
inline constexpr std::array kWays{Direction::kDown, Direction::kUp};

template <typename... Args>
std::string bin_name(std::string_view group, Flits flits, fmt::format_string<Args...> what, Args&&... args) {
  constexpr std::array kNames{"68b", "256b", "any"};
  return fmt::format("{}/{}/{}", group, kNames[raw(flits)], fmt::format(what, std::forward<Args>(args)...));
}

constexpr std::string_view sender_name(Direction way) { return way == Direction::kDown ? "DSP" : "USP"; }

/// Subscribes to a system's events ahead of its first step, and notes the bins that they hit.
class Watcher {
 public:
  Watcher(fabric::System& system, Hits& hits) : system_{&system}, hits_{&hits} {}
  Watcher(const Watcher&) = delete;
  Watcher(Watcher&&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  Watcher& operator=(Watcher&&) = delete;
  virtual ~Watcher() = default;

  /// At the end of the run.
  virtual void finish() {}

 protected:
  static constexpr std::size_t link_of(PortId port) { return raw(port) / 2; }
  static constexpr Direction way_from(PortId port) {
    return raw(port) % 2 == 0 ? Direction::kDown : Direction::kUp;
  }

  [[nodiscard]] fabric::System& system() const { return *system_; }
  [[nodiscard]] const link::Port& port_of(PortId port) const {
    const fabric::System::Link& link = system_->links[link_of(port)];
    return way_from(port) == Direction::kDown ? *link.dsp : *link.usp;
  }
  /// The mode that Polling will settle on, which needs no training to tell.
  [[nodiscard]] Flits flits_of(PortId port) const;
  void hit(std::string name) const { hits_->insert(std::move(name)); }

 private:
  fabric::System* system_;
  Hits* hits_;
};

/// The state of each vLSM. That of an external end is known only from its steps.
class VlsmStates {
 public:
  /// Ahead of any subscriber that will ask.
  explicit VlsmStates(fabric::System& system);
  VlsmStates(const VlsmStates&) = delete;
  VlsmStates(VlsmStates&&) = delete;
  VlsmStates& operator=(const VlsmStates&) = delete;
  VlsmStates& operator=(VlsmStates&&) = delete;
  ~VlsmStates() = default;

  /// None while a port of ours has no ARB/MUX.
  [[nodiscard]] std::optional<wire::VlsmState> of(const link::Port& port, wire::VlsmId layer) const;

 private:
  std::vector<std::array<wire::VlsmState, 2>> stepped_;  // By port.
};

void list_ltssm(Bins& bins);
void list_negotiation(Bins& bins);
void list_vlsms(Bins& bins);
void list_almps(Bins& bins);
void list_slots(Bins& bins);
void list_retry(Bins& bins);
void list_coherence(Bins& bins);

std::unique_ptr<Watcher> watch_ltssm(fabric::System& system, Hits& hits);
std::unique_ptr<Watcher> watch_negotiation(fabric::System& system, Hits& hits);
std::unique_ptr<Watcher> watch_vlsms(fabric::System& system, Hits& hits);
std::unique_ptr<Watcher> watch_almps(fabric::System& system, Hits& hits);
/// Slots, retry and coherence, which are all read from CXL.cachemem flits.
std::unique_ptr<Watcher> watch_flits(fabric::System& system, Hits& hits);

}  // namespace flitlab::coverage
