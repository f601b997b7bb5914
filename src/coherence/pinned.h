#pragma once

namespace flitlab::coherence {

/// The base of the interfaces through which a machine calls its owner, who must not move.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned(Pinned&&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  Pinned& operator=(Pinned&&) = delete;
  virtual ~Pinned() = default;
};

}  // namespace flitlab::coherence
