#pragma once

namespace flitlab::mgmt {

/// A base for what has given its address to a handler, and so cannot be copied or moved.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned(Pinned&&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  Pinned& operator=(Pinned&&) = delete;
  ~Pinned() = default;
};

}  // namespace flitlab::mgmt
