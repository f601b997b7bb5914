#include "verify/explore/search.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "verify/explore/graph.h"
#include "verify/explore/link.h"
#include "verify/explore/moves.h"

namespace flitlab::explore {
namespace {

/// Bounds the memory of a search that keeps finding cheaper paths to the same states.
constexpr std::size_t kVisitsPerState = 8;

class Search {
 public:
  explicit Search(const Setup& setup) : link_{setup}, outcome_{.setup = setup} {}

  Outcome run() && {
    const Bound& bound = outcome_.setup.bound;
    const Left all{static_cast<std::uint8_t>(bound.requests.value_or(1)),
                   static_cast<std::uint8_t>(bound.faults)};
    for (unsigned start = 0; start < link_.starts(); ++start) reach(link_.start(start), {.left = all});
    for (std::uint32_t visit = 0; visit < visits_.size() && outcome_.complete; ++visit) expand(visit);
    if (outcome_.complete) look_for_livelock();
    outcome_.states = states_.size();
    outcome_.resolution_rows = link_.ends().resolution_rows();
    return std::move(outcome_);
  }

 private:
  using Id = Graph::Vertex;
  using Cost = Move::Cost;

  /// Of the bound.
  struct Left {
    std::uint8_t requests = 0;
    std::uint8_t faults = 0;
  };
  /// What is left of the bound is no part of a state. One is visited again only if a path leaves more.
  struct Known {
    World world;
    std::array<std::uint8_t, Bound::kMaxFaults + 1> requests_to_beat{};  // By faults left.
  };
  struct Visit {
    Id state = 0;
    std::uint32_t parent = 0;
    Move move;
    Left left;
  };

  /// The first visits are the starts.
  [[nodiscard]] bool is_start(std::uint32_t visit) const { return visit < link_.starts(); }

  Id id_of(const World& world) {
    for (std::uint64_t key = world.hash() >> 1U;; ++key) {  // Past any other with the same hash.
      const Id* id = ids_.find(key);
      if (!id) {
        states_.push_back({world});
        return ids_[key] = static_cast<Id>(states_.size() - 1);
      }
      if (states_[*id].world == world) return *id;
    }
  }

  Id reach(const World& world, Visit visit) {
    visit.state = id_of(world);
    const std::span to_beat = std::span{states_[visit.state].requests_to_beat}.first(visit.left.faults + 1U);
    if (visit.left.requests < to_beat.back()) return visit.state;
    for (std::uint8_t& requests : to_beat)
      requests = std::max(requests, static_cast<std::uint8_t>(visit.left.requests + 1));
    visits_.push_back(visit);
    return visit.state;
  }

  [[nodiscard]] std::optional<Left> pay(Left left, Cost cost) const {
    if (cost == Cost::kFault && left.faults-- == 0) return std::nullopt;
    if (cost == Cost::kRequest && outcome_.setup.bound.requests && left.requests-- == 0) return std::nullopt;
    return left;
  }

  void expand(std::uint32_t index) {
    const Visit visit = visits_[index];
    const World& world = states_[visit.state].world;
    list_moves(outcome_.setup, link_.ends(), world, moves_);
    successors_.clear();
    for (const Move move : moves_) {
      const std::optional<Left> left = pay(visit.left, move.cost);
      if (!left) continue;
      const Id next = reach(link_.after(world, move), {.parent = index, .move = move, .left = *left});
      if (move.cost == Cost::kSettling) successors_.push_back(next);
    }
    outcome_.complete =
        std::max(states_.size(), visits_.size() / kVisitsPerState) <= outcome_.setup.max_states;
    if (visit.state < settling_.size()) return;
    settling_.add(successors_);
    if (!successors_.empty()) return;
    const std::optional<Check> broken = world.broken ? world.broken : link_.judge_at_rest(world);
    if (broken && !reported(*broken)) report(*broken, index, {});
  }

  void look_for_livelock() {
    const std::vector<Id> cycle = settling_.first_cycle();
    if (cycle.empty() || reported(Check::kAgreement)) return;
    const auto first = std::ranges::find(visits_, cycle.front(), &Visit::state);
    report(Check::kAgreement, static_cast<std::uint32_t>(first - visits_.begin()), cycle);
  }

  [[nodiscard]] bool reported(Check check) const {
    return std::ranges::count(outcome_.counterexamples, check, &Counterexample::check) != 0;
  }

  Move settling_move(Id from, Id to) {
    const World& world = states_[from].world;
    list_moves(outcome_.setup, link_.ends(), world, moves_);
    return *std::ranges::find_if(moves_, [&](Move move) {
      return move.cost == Cost::kSettling && link_.after(world, move) == states_[to].world;
    });
  }

  /// Plays the path to a visit again, and then a cycle, to write the ladder.
  void report(Check check, std::uint32_t visit, std::span<const Id> cycle) {
    Counterexample found{.check = check};
    std::deque<Move> path;
    for (; !is_start(visit); visit = visits_[visit].parent) path.push_front(visits_[visit].move);
    if (!cycle.empty()) found.repeats_from = static_cast<unsigned>(path.size() + 1);
    for (std::size_t at = 0; at < cycle.size(); ++at)
      path.push_back(settling_move(cycle[at], cycle[(at + 1) % cycle.size()]));

    link_.narrate(&found.ladder);
    World world = link_.start(visit);
    for (const Move move : path) world = link_.after(world, move);
    if (cycle.empty() && !world.broken) link_.judge_at_rest(world);
    link_.narrate(nullptr);
    outcome_.counterexamples.push_back(std::move(found));
  }

  Link link_;
  Outcome outcome_;
  std::deque<Known> states_;
  WordMap<Id> ids_;
  std::deque<Visit> visits_;  // The queue, kept whole for the paths.
  Graph settling_;            // What the link does once faults and requests stop.
  std::vector<Move> moves_;
  std::vector<Id> successors_;
};

}  // namespace

Outcome search(const Setup& setup) { return Search{setup}.run(); }

}  // namespace flitlab::explore
