#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "switch/mgmt/downlinks.h"
#include "switch/mgmt/plant.h"

namespace flitlab::sw {

/// The Virtual Switch command set, 52h (CXL 3.1 §7.6.7.2).
class BindingCommands {
 public:
  /// A bind or an unbind that is under way.
  struct Change {
    std::size_t vcs = 0;
    std::size_t vppb = 0;
    Binder::Target target;
    bool binds = false;
  };

  BindingCommands(const Plant& plant, Downlinks& downlinks);

  [[nodiscard]] const std::optional<Change>& change() const { return change_; }
  /// Another virtual switch has had the target since it was last cleared.
  [[nodiscard]] bool holds_foreign_data(Binder::Target target, std::size_t vcs) const;
  /// Logs a vPPB's binding as it is now.
  void log_binding(std::size_t vcs, std::size_t vppb, cci::Severity severity) const;
  /// What is under way is forgotten.
  void reset() {
    change_.reset();
    ++resets_;
  }

  [[nodiscard]] std::uint64_t binds() const { return binds_; }
  [[nodiscard]] std::uint64_t unbinds() const { return unbinds_; }

 private:
  using Finish = mgmt::Cci::Finish;

  /// The owner of what is being cleared.
  static constexpr std::size_t kNobody = ~std::size_t{0};

  /// `step` of the change that is under way, which does nothing if a reset comes first.
  template <typename Step>
  [[nodiscard]] auto unless_reset(Step step) const {
    return [this, resets = resets_, step](const auto&... result) {
      if (resets == resets_) step(result...);
    };
  }

  [[nodiscard]] cci::VppbInfo info_of(std::size_t vcs, std::size_t vppb) const;
  [[nodiscard]] Outcome vcs_info(const cci::GetVcsInfo& request) const;
  [[nodiscard]] Found<Change> check_bind(const cci::Bind& request) const;
  void bind(const Finish& finish);
  void clear(Binder::Target target, const Finish& done);
  void await_clearing(Binder::Target target, Duration pause, const Finish& done);
  Verdict unbind(const cci::Unbind& request, const Finish& finish);
  void end_change(const Verdict& verdict, const Finish& finish);
  [[nodiscard]] Outcome generate_aer(const cci::GenerateAer& request) const;
  void note_owner(Binder::Target target, std::size_t vcs) {
    owners_[{target.port, target.ld.value_or(0)}] = vcs;
  }

  const Plant& plant_;
  Downlinks& downlinks_;
  std::optional<Change> change_;
  std::map<std::pair<std::size_t, unsigned>, std::size_t> owners_;  // The last VCS of each port and LD.
  std::uint64_t resets_ = 0;
  std::uint64_t binds_ = 0;
  std::uint64_t unbinds_ = 0;
};

}  // namespace flitlab::sw
