#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "check/both.h"
#include "check/link_checker.h"
#include "check/record.h"
#include "fabric/excuses.h"

namespace flitlab::fabric {

class System;

/// What a checker must be told of a link, beyond its bytes.
check::Options checker_options(const System& system, std::size_t link);

/// Turns what crosses each link into plain records, in the order of their times.
class LinkTap {
 public:
  /// Takes the index of the link, and the record.
  using Sink = std::function<void(std::size_t, const check::Record&)>;

  /// Before the system's first step. It must not be stepped once the tap is gone.
  LinkTap(System& system, Sink sink);
  LinkTap(const LinkTap&) = delete;
  LinkTap(LinkTap&&) = delete;
  LinkTap& operator=(const LinkTap&) = delete;
  LinkTap& operator=(LinkTap&&) = delete;
  ~LinkTap() = default;

  /// Hands over the signals that have begun by now.
  void flush();

 private:
  void subscribe_to_flits();
  void pass(PortId sender, const check::Record& record);
  void release(std::size_t link, Instant before, std::optional<Direction> also_at);

  System& system_;
  Sink sink_;
  /// A port announces a signal ahead of time, and may change its mind until then.
  std::vector<check::Both<std::optional<check::Record>>> announced_;
};

/// A checker on every link. What they find goes to the system's violations.
class Checkers {
 public:
  /// As for a LinkTap.
  explicit Checkers(System& system);

  /// At the end of the run, and before its results are gathered.
  void finish();
  [[nodiscard]] const check::Tally& tally(std::size_t link) const { return checkers_[link]->tally(); }

 private:
  static std::vector<std::unique_ptr<check::LinkChecker>> make_checkers(System& system);

  System& system_;
  std::vector<std::unique_ptr<check::LinkChecker>> checkers_;
  Excuses excuses_;
  LinkTap tap_;
};

}  // namespace flitlab::fabric
