#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/record.h"
#include "fabric/ladder.h"
#include "formats/verdict/explanation.h"

namespace flitlab::formats::verdict {

/// Follows both ports' training from what they send, for a ladder and for sentences.
class Narrator {
 public:
  /// `link` has the names, and says what the records show.
  Narrator(LinkStory link, const std::string& link_name, bool wants_ladder);

  void handle_signal(const check::Record& record);
  /// Where runs are not timed: one more of the last signal's sets.
  void count_set(Direction way);
  /// Of the port that sends `way`.
  void add_step(Instant at, std::uint64_t line, Direction way, fabric::Ladder::Step step);

  [[nodiscard]] const std::string& name_of(Direction way) const { return link_.ports[way].name; }
  [[nodiscard]] Outcome outcome() const;
  [[nodiscard]] std::optional<fabric::Ladder> ladder() const;

 private:
  struct Setbacks {
    std::optional<Failure> first;
    std::optional<Failure> first_since_up;
    unsigned since_up = 0;
  };

  void handle_sent(const check::Record& record, const wire::Signal& signal);
  void handle_arrived(const check::Record& record, const wire::Signal& signal);
  void enter(const check::Record& record, State state);
  [[nodiscard]] Instant place(Instant at, std::uint64_t line) const;
  [[nodiscard]] Direction witness() const { return link_.dsp().seen ? Direction::kDown : Direction::kUp; }
  [[nodiscard]] bool usable(const PortStory& port) const;

  LinkStory link_;
  check::Both<Setbacks> setbacks_;
  check::Both<std::optional<State>> arriving_;
  check::Both<bool> arrives_up_;
  check::Both<std::vector<wire::TrainingSet>> recent_;  // The last few sent, which may be on their way.
  std::optional<fabric::LadderRecorder> recorder_;
};

}  // namespace flitlab::formats::verdict
