#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "cli/command.h"
#include "mgmt/client/order.h"

namespace flitlab::cli {

/// Named pieces of text, read as values: a command's options, or the KEY=VALUE pairs of one. It keeps the
/// first error, so that its user can read them all and ask once.
class Words {
 public:
  Words() = default;
  /// From "vcs=0,base=0x1000". A key that is not `known` is an error.
  Words(std::string where, std::string_view pairs, std::span<const std::string> known);

  // These declare options, whose targets it owns.
  Argument option(const std::string& name, const std::string& value, const std::string& help);
  Argument required(const std::string& name, const std::string& value, const std::string& help);
  Argument repeated(const std::string& name, const std::string& value, const std::string& help);
  Argument flag(const std::string& name, const std::string& help);

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& texts(const std::string& name) { return lists_[name]; }
  /// How many have a text().
  [[nodiscard]] std::ptrdiff_t given() const;
  [[nodiscard]] bool is_set(const std::string& name) { return flags_[name]; }

  template <typename T>
  std::optional<T> number(const std::string& name, std::uint64_t max = std::numeric_limits<T>::max()) {
    const std::optional<std::string> given = text(name);
    return given ? std::optional{static_cast<T>(whole(name, *given, max))} : std::nullopt;
  }
  std::uint64_t whole(const std::string& name, const std::string& given, std::uint64_t max);
  /// A multiple of `unit`, never rounded.
  std::uint64_t bytes(const std::string& name, const std::string& given, std::uint64_t unit);
  /// The index of the word.
  std::optional<std::size_t> choice(const std::string& name, const std::vector<std::string>& choices);
  std::optional<bool> boolean(const std::string& name);
  std::optional<Duration> duration(const std::string& name);
  /// What stands between commas.
  [[nodiscard]] std::vector<std::string> items(const std::string& name) const;
  /// Gives "0" if it is missing, which is an error.
  std::string needed(const std::string& name);

  [[nodiscard]] const std::string& where() const { return where_; }
  void refuse(const std::string& name, const std::string& cause);
  void refuse(const Error& error);
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  std::string where_;  // Empty for options, each of which is its own place.
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::vector<std::string>> lists_;
  std::map<std::string, bool> flags_;
  std::optional<Error> error_;
};

/// Makes an operation for those switches out of a subcommand's options, or leaves an error in them.
using OperationMaker = std::function<mgmt::client::Operation(Words&, const std::vector<mgmt::client::Eid>&)>;
/// Runs a subcommand.
using OperationRunner = std::function<Expected<Exit>(Words&, const OperationMaker&)>;

/// The subcommands of `flitlab fm`.
std::vector<Command> fm_operations(const OperationRunner& runner);

// Batches: what `--mrd` or `--access`, and the lines of `--file`, say.
mgmt::client::op::ChangeMrds read_mrds(Words& words, const std::vector<mgmt::client::Eid>& switches,
                                       bool remove);
mgmt::client::op::AccessRegisters read_accesses(Words& words);

}  // namespace flitlab::cli
