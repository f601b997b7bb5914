#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace flitlab::formats::importer {

/// A scenario in the making, each table of which knows where in the input it came from.
class Sketch {
 public:
  /// Text values are our own words, or names from name_for(), so they need no escapes.
  class Table {
   public:
    Table(std::string_view kind, std::string_view name, std::string where);

    Table& set(std::string_view key, std::uint64_t number);
    Table& set(std::string_view key, std::string_view text);
    Table& set_list(std::string_view key, std::span<const std::string> texts);

   private:
    friend Sketch;
    std::string where_;
    std::string text_;
  };

  /// `origin` completes "Imported from ...".
  Sketch(std::string_view origin, std::string file) : origin_{origin}, file_{std::move(file)} {}

  /// A name that a scenario takes and no part has yet, as near to `wish` as can be.
  std::string name_for(std::string_view wish);
  Table& add(std::string_view kind, std::string_view name, std::string where);
  Table& add_link(std::string_view name, std::string upper, std::string lower, std::string where);
  /// Notes a capacity that HDM decoders cannot map whole.
  Table& add_device(std::string_view name, std::uint64_t capacity, std::string where);
  /// Adds a small load too, so that the scenario runs as it is.
  Table& add_region(std::string_view name, std::string_view host, std::span<const std::string> targets,
                    const std::string& where);
  /// A sentence. It may quote the input.
  void note(std::string_view sentence);

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] std::string text() const;
  /// As a scenario. An error points into the input.
  [[nodiscard]] Expected<> check() const;

 private:
  std::string_view origin_;
  std::string file_;
  std::deque<Table> tables_;
  std::set<std::string> names_;
  std::vector<std::string> notes_;
};

Expected<Sketch> sketch_qemu(const std::string& text, const std::string& file);
Expected<Sketch> sketch_opencis(const std::string& text, const std::string& file);

/// The sizes of both programs are all binary, so 256MB is 256M.
std::optional<std::uint64_t> parse_binary_size(std::string_view text);

}  // namespace flitlab::formats::importer
