#include "verify/random/generator.h"

#include "verify/random/aim.h"
#include "verify/random/draft.h"

namespace flitlab::stimulus {
namespace {

bool has_shape(const Constraints& constraints, Shape shape) {
  return std::ranges::count(constraints.shapes, shape) > 0;
}

Focus pick_focus(Dice& dice, const Constraints& constraints) {
  std::vector<Focus> deck;
  const auto add = [&](Focus focus, unsigned weight, bool allowed) {
    if (allowed) deck.insert(deck.end(), weight, focus);
  };
  add(Focus::kOffers, 3, constraints.mismatches);
  add(Focus::kTraining, 6, has_faults_for(Focus::kTraining, constraints));
  add(Focus::kPower, 9, has_faults_for(Focus::kPower, constraints) || constraints.power);
  add(Focus::kNoise, 2, constraints.noise);
  add(Focus::kLoad, 2, true);
  add(Focus::kManagement, 1, constraints.management && constraints.shapes != std::vector{Shape::kDirect});
  return dice.among(deck);
}

/// What concerns one link is tried mostly on one link, which is quickest.
Shape pick_shape(Dice& dice, const Constraints& constraints, Focus focus) {
  std::vector<Shape> shapes = constraints.shapes;
  if (focus == Focus::kManagement) std::erase(shapes, Shape::kDirect);
  if (focus <= Focus::kNoise && has_shape(constraints, Shape::kDirect) && dice.chance(85))
    return Shape::kDirect;
  return dice.among(shapes);
}

}  // namespace

Opening generate(std::uint64_t seed, const Constraints& constraints) {
  Draft draft{
      .constraints = &constraints, .dice = Dice{Random{seed}.fork("opening")}, .script = Script{seed}};
  draft.focus = pick_focus(draft.dice, constraints);
  draft.shape = pick_shape(draft.dice, constraints, draft.focus);
  add_parts(draft);
  add_links(draft);
  add_traffic(draft);
  if (draft.focus == Focus::kManagement) add_manager(draft);
  return {.focus = draft.focus, .text = draft.script.text(), .probe = draft.probe()};
}

}  // namespace flitlab::stimulus
