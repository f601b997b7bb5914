#pragma once

#include <cstddef>
#include <optional>

#include "switch/io/router.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// The routing that a virtual switch's Cache ID registers define (CXL 3.1 §9.15.2).
class CacheRoutes {
 public:
  struct Hop {
    std::size_t vppb = 0;
    unsigned cache_id = 0;  ///< On the link below.
  };

  CacheRoutes(const VcsPorts& ports, IoRouter& router) : ports_{ports}, router_{router} {}

  /// Where an H2D message goes. None: it is dropped.
  [[nodiscard]] std::optional<Hop> down(unsigned cache_id) const;
  /// The CacheID that a D2H message goes on with. None: it is dropped.
  [[nodiscard]] std::optional<unsigned> up(std::size_t vppb, unsigned cache_id) const;
  /// The lowest CacheID that has a route, or 0.
  [[nodiscard]] unsigned first() const;

 private:
  [[nodiscard]] std::uint32_t control(std::size_t vppb) const;

  const VcsPorts& ports_;
  IoRouter& router_;
};

}  // namespace flitlab::sw
