#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/task.h"
#include "host/region_builder.h"
#include "host/region_plan.h"
#include "sim/report.h"

namespace flitlab::host {

/// What sends requests to a host's regions, which go by their indices.
class RegionUser {
 public:
  enum class Gate : std::uint8_t {
    kOpen,
    kPaused,  ///< No new request is made.
    kClosed,  ///< Nothing is sent. What is unanswered when it opens is sent again.
  };

  RegionUser() = default;
  RegionUser(const RegionUser&) = delete;
  RegionUser(RegionUser&&) = delete;
  RegionUser& operator=(const RegionUser&) = delete;
  RegionUser& operator=(RegionUser&&) = delete;
  virtual ~RegionUser() = default;

  /// Each is closed at first.
  virtual void set_gate(std::size_t region, Gate gate) = 0;
  [[nodiscard]] virtual bool is_idle(std::size_t region) const = 0;
  /// The unanswered requests of a closed region have failed.
  virtual void abandon(std::size_t region) = 0;
  /// A target has been away, and may have been cleared.
  virtual void allow_zeros(const RegionPlan& plan) = 0;
};

/// A host's regions, as their targets come and go. Each keeps the addresses that it got at boot, and is
/// online while all its targets are there and its decoders are committed.
class Regions {
 public:
  Regions(RegisterBus& bus, const Hierarchy& hierarchy, std::vector<RegionRequest> requests);

  void set_user(RegionUser& user) { user_ = &user; }

  Task<> boot();
  /// Sets up those that the enumeration of `port` has made whole. With `hot_added`, it found other devices
  /// than were there before.
  Task<> handle_arrival(Path port, bool hot_added);
  /// What was behind the port has been reset, or even `removed`.
  void handle_loss(const Path& port, bool removed);
  /// What was behind the port has left it, if only for a while, so another host may have had it.
  void handle_absence(const Path& port);
  /// A region with a target behind a port that is in doubt is paused.
  void set_doubt(const Path& port, bool in_doubt);
  /// No region that is online has a request under way, if it has a target behind that port.
  [[nodiscard]] bool is_idle(const Path& port) const;

  [[nodiscard]] std::size_t size() const { return regions_.size(); }
  [[nodiscard]] const Expected<RegionPlan>& plan(std::size_t region) const {
    return regions_.at(region).plan;
  }
  [[nodiscard]] bool is_online(std::size_t region) const { return regions_.at(region).online; }
  /// A sentence on one that is not.
  [[nodiscard]] std::string why_offline(std::size_t region) const;
  void report(sim::Report& report) const;

 private:
  struct Region {
    RegionRequest request;
    Expected<RegionPlan> plan;
    std::vector<Path> places;  // Of its targets when it was last set up, but for those removed since.
    bool online = false;
    bool may_be_cleared = false;
    RegionUser::Gate gate = RegionUser::Gate::kClosed;
    std::string failure;  // Why it could not be set up again with the targets that are there.

    [[nodiscard]] bool lies_behind(const Path& port) const;
  };

  [[nodiscard]] std::optional<Path> find(const Target& target) const;
  [[nodiscard]] const Target* first_missing(const RegionRequest& request) const;
  [[nodiscard]] RegionRequest located(RegionRequest request) const;
  Task<Expected<RegionPlan>> set_up(Region* region, bool again);
  void follow_gates();

  const Hierarchy& hierarchy_;
  RegionPlanner planner_;
  RegionBuilder builder_;
  std::vector<Region> regions_;
  std::set<Path> doubts_;
  RegionUser* user_ = nullptr;
};

}  // namespace flitlab::host
