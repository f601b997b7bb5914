#pragma once

#include <cstdint>
#include <optional>

#include "link/phy/settings.h"
#include "wire/ordered_set.h"

namespace flitlab::phy {

/// One port's part in one alternate protocol negotiation (CXL 3.1 §6.4.1). The LTSSM counts the sets; this
/// says what goes into them.
class Negotiation {
 public:
  /// Why the Downstream Port did not enable CXL.
  enum class Refusal : std::uint8_t { kNone, kNoAnswer, kUnsupported, kRcdTrainingDisabled };

  /// Of a link that does not negotiate.
  Negotiation() = default;
  /// `retimers` were seen in Polling.Configuration.
  Negotiation(const Settings& settings, bool flit_mode, unsigned retimers);

  /// Two consecutive Modified TS1 came. A Downstream Port keeps the first that answer it.
  void handle_phase1(const wire::ModifiedFields& fields);
  /// A Downstream Port ends phase 1.
  void decide();
  /// An Upstream Port is told what to enable, and echoes as much of it as it offered.
  void handle_phase2(const wire::ModifiedFields& fields);

  /// Symbols 8 to 14 of the Modified TS1, and of the Modified TS2.
  [[nodiscard]] const wire::ModifiedFields& phase1() const { return phase1_; }
  [[nodiscard]] const wire::ModifiedFields& phase2() const { return phase2_; }
  [[nodiscard]] const std::optional<wire::ModifiedFields>& partner_phase1() const { return partner_phase1_; }

  [[nodiscard]] bool enabled(std::uint32_t flex) const { return (phase2_.flex & flex) != 0; }
  [[nodiscard]] bool cxl() const { return enabled(wire::flex::kIo); }
  /// False if CXL was not agreed and either port has no PCIe mode.
  [[nodiscard]] bool has_a_protocol() const;
  [[nodiscard]] Refusal refusal() const { return refusal_; }
  /// Enables that this Upstream Port was sent without having offered them.
  [[nodiscard]] std::uint32_t not_offered() const { return not_offered_; }
  /// Fills in the fields that negotiation decides, for a link at `outcome.rate`.
  void describe(Outcome& outcome) const;

  bool operator==(const Negotiation&) const = default;

 private:
  [[nodiscard]] std::uint32_t choose_enables(std::uint32_t answer) const;

  Settings settings_;
  bool flit_mode_ = false;
  unsigned retimers_ = 0;
  wire::ModifiedFields phase1_;
  wire::ModifiedFields phase2_;
  std::optional<wire::ModifiedFields> partner_phase1_;
  Refusal refusal_ = Refusal::kNone;
  std::uint32_t not_offered_ = 0;
};

}  // namespace flitlab::phy
