#pragma once

#include <vector>

#include "verify/explore/world.h"

namespace flitlab::explore {

/// Everything that can happen next, whatever the bound has left. Replaces the contents of `moves`.
void list_moves(const Setup& setup, Ends& ends, const World& world, std::vector<Move>& moves);

}  // namespace flitlab::explore
