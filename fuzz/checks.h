#pragma once

#include <cstdint>
#include <span>

// What must hold whatever comes from outside. Each stops the program if it does not. libFuzzer calls these,
// and so do the ordinary tests, with seeded input.

namespace flitlab::fuzz {

/// The input as a serial stream, and then as packets, to an endpoint. Gives the packets that it sent back.
std::size_t check_mctp(std::span<const std::uint8_t> input);
/// The input as one CCI message, and then as a run of commands to a component. Gives those that succeeded.
std::size_t check_cci(std::span<const std::uint8_t> input);

}  // namespace flitlab::fuzz
