#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "link/phy/medium.h"

namespace flitlab::phy {

/// A link as explain() sees it: both ends by name, and what lies between them.
struct Witness {
  struct End {
    std::string_view name;
    const Trainer& trainer;

    [[nodiscard]] const Offer& asked() const { return trainer.registers().asked(); }
    [[nodiscard]] const Offer& offer() const { return trainer.registers().offer(); }
    /// What it last trained with.
    [[nodiscard]] const Settings& settings() const { return trainer.ltssm().settings(); }
    [[nodiscard]] bool offered(std::uint32_t flex) const { return (settings().flex & flex) != 0; }
  };

  const Medium& medium;
  std::array<End, 2> ends;

  [[nodiscard]] const End& dsp() const { return ends[0]; }
  [[nodiscard]] const End& usp() const { return ends[1]; }
};

using Sentences = std::vector<std::string>;
using Cause = std::optional<std::string>;

/// A setback, and the end that had it.
struct Finding {
  const Witness::End* end;
  const Trainer::Setback* setback;
};

/// For a link that is up: what fell short of an offer.
void explain_shortfalls(const Witness& link, const Outcome& outcome, Sentences& why);
/// Failed attempts, whether or not a later one succeeded.
void explain_failures(const Witness& link, Sentences& why);

// explain_shortfalls.cpp
/// Why the ports did not agree on CXL, or why it could not be used.
std::string cause_of_pcie(const Witness& link);
/// None if every part allows Flit Mode.
Cause cause_of_no_flit_mode(const Witness& link);
/// Why the link runs no faster than `reached`, and what else would keep it below `wanted`.
std::string cause_of_rate(const Witness& link, Rate reached, Rate wanted);

// explain_causes.cpp
/// What lies behind a failed attempt.
Cause cause_of(const Witness& link, const Finding& finding);
/// None unless the channel's bit errors cost a good share of the flits.
Cause cause_of_lost_flits(const Witness& link);

}  // namespace flitlab::phy
