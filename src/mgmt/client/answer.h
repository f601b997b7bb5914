#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tl/expected.hpp>
#include <variant>
#include <vector>

#include "wire/cci/message.h"
#include "wire/mctp.h"

// What an operation gives, as plain data from which both the tables and the JSON are made.

namespace flitlab::mgmt::client {

/// A number that people read in hex.
enum class Hex : std::uint64_t {};
/// A number of bytes.
enum class Size : std::uint64_t {};

/// The first stands for what does not apply.
using Value = std::variant<std::monostate, bool, std::uint64_t, double, std::string, Hex, Size>;

struct Cell {
  std::string name;  ///< Users' scripts read it, so it never changes.
  Value value;
};
using Row = std::vector<Cell>;

/// That of one switch.
struct Answer {
  wire::mctp::Eid eid = 0;
  Row fields;
  std::string list;  ///< The name of `rows`. Empty if the operation has none.
  std::vector<Row> rows;
};
using Answers = std::vector<Answer>;

/// A switch, the component at one of its ports, or a logical device of that.
struct Address {
  wire::mctp::Eid eid = wire::mctp::kNullEid;
  std::optional<std::uint8_t> port;
  std::optional<std::uint8_t> ld;
};

struct Failure {
  enum class Kind : std::uint8_t { kRefused, kTimedOut, kBroken };

  Kind kind = Kind::kBroken;
  std::string message;
  // Of a refusal.
  std::uint16_t opcode = 0;
  wire::cci::Code code = wire::cci::Code::kSuccess;
  Address by;
  std::optional<std::string> reason;  ///< In words, once it has been read from a log.
};

template <typename T = void>
using Result = tl::expected<T, Failure>;

}  // namespace flitlab::mgmt::client
