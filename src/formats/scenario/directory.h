#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/description.h"
#include "formats/scenario/document.h"

namespace flitlab::formats::scenario {

using Kind = fabric::Description::Kind;

/// "host", "switch" or "device".
std::string_view noun(Kind kind);

/// The hosts, switches and devices of a scenario: what each is called, and what it hangs on.
class Directory {
 public:
  struct Part {
    std::string name;
    Kind kind = Kind::kHost;
    std::size_t index = 0;  ///< Among those of its kind.
    const Node* node = nullptr;
    std::vector<std::size_t> parents;  ///< The parts at the other ends of its upstream links.
    std::string upstream_link;         ///< The last of those.
    const Node* upstream_node = nullptr;
  };
  /// What a name stands for: one part, or all those of a counted device.
  struct Group {
    std::size_t first = 0;
    std::size_t size = 1;
    bool counted = false;
  };

  /// Adds the part or parts that `table` declares.
  Expected<Group> declare(const Node& table, Kind kind, std::optional<unsigned> count = {});
  /// An Error blames `user`. A name of another kind than `wanted` is one.
  [[nodiscard]] Expected<Group> find(std::string_view name, const Node& user,
                                     std::optional<Kind> wanted = {}) const;

  /// Hangs `lower` on `upper`, unless a link would then lead back up. An Error blames `user`.
  Expected<> connect(std::size_t upper, std::size_t lower, const std::string& link, const Node& user);
  /// Refuses a switch or device without an upstream link, and a switch that a host reaches in two ways.
  [[nodiscard]] Expected<> check_connected() const;

  const Part& operator[](std::size_t part) const { return parts_[part]; }

 private:
  /// The part itself, and all above it.
  [[nodiscard]] std::set<std::size_t> lineage(std::size_t part) const;
  Expected<> claim(const std::string& name, Group group, const Node& table);

  std::vector<Part> parts_;
  std::map<std::string, Group, std::less<>> groups_;
  std::map<Kind, std::size_t> counts_;
};

}  // namespace flitlab::formats::scenario
