#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "verify/random/dice.h"
#include "verify/random/generator.h"
#include "verify/random/script.h"
#include "verify/random/trial.h"

namespace flitlab::stimulus {

/// The constraints leave a kind of fault that a seed with this focus injects.
bool has_faults_for(Focus focus, const Constraints& constraints);

/// Adds faults to a scenario one by one. Each is aimed at a moment of the run with the earlier ones, so a
/// state that lasts nanoseconds, or that only a fault leads to, is struck as often as any other.
class Aimer {
 public:
  Aimer(std::uint64_t seed, const Opening& opening, const Constraints& constraints);

  /// The tables to add to the scenario of `last`. None if nothing is left to strike.
  std::optional<std::string> next(const Trial& last);

 private:
  /// What one fault is being written from.
  struct Shot {
    fault::Kind kind{};
    Moment moment;
    const Trial* trial = nullptr;

    [[nodiscard]] const fabric::Description::Link& link() const {
      return trial->description.links[moment.link];
    }
  };

  /// By direction, and by state or ALMP.
  using Alike =
      std::map<std::tuple<Direction, std::optional<events::LtssmState>, std::uint32_t>, std::vector<Moment>>;
  [[nodiscard]] Alike sort_moments(const Trial& last, fault::Kind kind, std::size_t wanted, bool again) const;
  std::optional<Moment> pick_moment(const Trial& last, fault::Kind kind);
  Table begin(const Shot& shot, Instant at);
  std::string write(const Shot& shot);
  void strike_lanes(const Shot& shot, Table& table);
  void strike_almp(const Shot& shot, Table& table);
  std::string request(const Shot& shot, Instant at);

  Dice dice_;
  Focus focus_;
  Duration probe_;
  std::vector<fault::Kind> deck_;
  std::optional<Moment> last_;  // Later faults leave what came before it as it was.
  unsigned shots_ = 0;
  unsigned tables_ = 0;
};

}  // namespace flitlab::stimulus
