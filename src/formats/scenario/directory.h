#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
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
    std::optional<std::size_t> parent;  ///< The part at the other end of its upstream link.
    std::string upstream_link;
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

  /// Hangs `lower` on `upper`, unless the links would then be no forest. An Error blames `user`.
  Expected<> connect(std::size_t upper, std::size_t lower, const std::string& link, const Node& user);
  /// Refuses a switch or device without an upstream link.
  [[nodiscard]] Expected<> check_connected() const;
  [[nodiscard]] std::size_t root_of(std::size_t part) const;

  const Part& operator[](std::size_t part) const { return parts_[part]; }

 private:
  Expected<> claim(const std::string& name, Group group, const Node& table);

  std::vector<Part> parts_;
  std::map<std::string, Group, std::less<>> groups_;
  std::map<Kind, std::size_t> counts_;
};

}  // namespace flitlab::formats::scenario
