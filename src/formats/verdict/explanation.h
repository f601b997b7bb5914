#pragma once

#include <optional>
#include <string>

#include "formats/verdict/port_story.h"
#include "formats/verdict/verdict.h"

// The sentences of `train`, as far as the wire bears them out. Where it leaves several causes open, all are
// named.

namespace flitlab::formats::verdict {

/// Fills in what training chose, and says what fell short of an offer.
void explain_shortfalls(const LinkStory& link, Outcome& outcome);

struct Failure {
  std::string what;
  std::optional<std::string> cause;
};

/// The port that sends `way` gives up its attempt `now`.
Failure explain_failure(const LinkStory& link, Direction way, Instant now);

}  // namespace flitlab::formats::verdict
