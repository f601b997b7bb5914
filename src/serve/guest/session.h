#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "serve/address.h"
#include "serve/guest/guest.h"
#include "serve/server.h"

namespace flitlab::serve {

/// A guest, and the host that is its.
struct Seat {
  std::size_t host = 0;
  host::AddressMap map;
  std::unique_ptr<Guest> guest;
  Guest::Sink sink;
};

struct SessionOptions {
  std::vector<Address> addresses;  ///< For outside managers.
  bool interactive = false;        ///< The first guest has the terminal, and the others end with it.
};

/// Runs `simulation` from its start to its end, then boots the guests and serves them and outside managers.
/// None: the guests have ended. As after run_server(), the simulation may then be read, but not advanced.
Expected<std::optional<Ending>> run_guests(fabric::Simulation& simulation, std::span<Seat> seats,
                                           const SessionOptions& options);

}  // namespace flitlab::serve
