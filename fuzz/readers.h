#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// What must hold whatever file a user brings. Each stops the program if it does not, and gives how many
// records it read. The input's last byte chooses the options, so that a real file with a byte added is a
// seed.

namespace flitlab::fuzz {

using Input = std::span<const std::uint8_t>;

/// As text in that format, and as whatever it is recognised to be.
std::size_t check_hex(Input input);
std::size_t check_dump(Input input);
std::size_t check_readmem(Input input);
std::size_t check_analyser(Input input);
/// As the bytes of a stream of flits, and of lanes.
std::size_t check_stream(Input input);
/// As our own capture.
std::size_t check_capture(Input input);

/// As a kernel log.
std::size_t check_aer(Input input);
/// As the output of lspci.
std::size_t check_lspci(Input input);
/// As a record of each kind that `decode` knows.
std::size_t check_record(Input input);

}  // namespace flitlab::fuzz
