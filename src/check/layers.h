#pragma once

#include <memory>
#include <optional>

#include "check/findings.h"
#include "check/mode.h"
#include "check/record.h"
#include "check/training.h"

namespace flitlab::check {

struct Options;

/// All that lies above training, from the time a link comes up until it goes down. It takes flits of one size
/// apart and gives each to the checker of its layer.
class Layers {
 public:
  /// `training` must outlive them.
  static std::unique_ptr<Layers> make(Findings& findings, const Training& training, Mode mode,
                                      const Options& options);

  Layers() = default;
  Layers(const Layers&) = delete;
  Layers(Layers&&) = delete;
  Layers& operator=(const Layers&) = delete;
  Layers& operator=(Layers&&) = delete;
  virtual ~Layers() = default;

  /// Only a flit of the size that the mode has.
  virtual void handle_sent(const Record& record) = 0;
  virtual void handle_damaged(const Record& record) = 0;
  virtual void handle_step(Direction way, Training::Step step) = 0;
  /// Forgets all that earlier flits have left behind, and goes on as in the middle of a stream.
  virtual void rejoin() = 0;
  /// No record shows what comes next.
  virtual void finish() {}
  [[nodiscard]] virtual Unanswered unanswered() = 0;
};

}  // namespace flitlab::check
