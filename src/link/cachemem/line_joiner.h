#pragma once

#include <optional>
#include <vector>

#include "wire/message.h"

namespace flitlab::cachemem {

/// Joins the 32B transfers of a 68B link into the whole lines that a 256B link must carry (CXL 3.1 §4.3.4).
class LineJoiner {
 public:
  /// The whole line, if `half` completes one.
  std::optional<wire::Message> join(const wire::Message& half);

 private:
  std::vector<wire::Message> waiting_;
};

}  // namespace flitlab::cachemem
