#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "switch/mem/mrd.h"
#include "switch/mgmt/plant.h"
#include "wire/cci/vendor.h"

namespace flitlab::sw {

Mrd mrd_of(const cci::MrdEntry& entry);

/// Our commands that read and change MRDs: at once, or by a group that is staged and then committed.
class MrdCommands {
 public:
  /// Is told of each MRD that has come or gone.
  using Listener = std::function<void(std::size_t vcs, const Mrd&)>;

  /// `invalidation` is what a change takes, however many MRDs it has.
  MrdCommands(const Plant& plant, Duration invalidation);

  void add_listener(Listener listener) { listeners_.push_back(std::move(listener)); }
  /// A change has been taken, and is not in effect yet.
  [[nodiscard]] bool changing() const { return changing_ > 0; }
  /// Of every virtual switch.
  [[nodiscard]] std::vector<cci::MrdEntry> entries() const;
  /// In place of all that there are, and of an open group. They are sound.
  void restore(std::span<const cci::MrdEntry> saved);

 private:
  using Changes = std::map<std::size_t, MrdChanges>;  // By VCS.
  struct Group {
    std::uint16_t id = 0;
    Changes changes;
    std::map<std::size_t, MrdTable> shadows;
  };

  [[nodiscard]] const MrdTable& table_of(std::size_t vcs) const;
  [[nodiscard]] Verdict check(const cci::MrdEntry& entry, const MrdTable& table) const;
  [[nodiscard]] Found<Changes> changes_of(std::span<const cci::MrdEntry> entries) const;
  [[nodiscard]] Verdict check_group(std::uint16_t id) const;
  [[nodiscard]] Outcome list(const cci::GetMrd& request, std::size_t room) const;
  void set(const cci::MrdBatch& batch, const Answer& answer);
  Outcome stage(const cci::MrdBatch& batch);
  void commit(std::uint16_t id, const Answer& answer);
  void take_effect(Found<Changes> changes, const Answer& answer);
  Outcome apply(const Changes& changes);

  const Plant& plant_;
  Duration invalidation_;
  std::optional<Group> group_;
  unsigned changing_ = 0;
  std::vector<Listener> listeners_;
  MrdTable none_;
};

}  // namespace flitlab::sw
