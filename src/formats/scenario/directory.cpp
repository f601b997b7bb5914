#include "formats/scenario/directory.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "formats/scenario/limits.h"
#include "formats/text.h"

namespace flitlab::formats::scenario {

std::string_view noun(Kind kind) {
  return kind == Kind::kHost ? "host" : kind == Kind::kSwitch ? "switch" : "device";
}

Expected<Directory::Group> Directory::declare(const Node& table, Kind kind, std::optional<unsigned> count) {
  const Group group{.first = parts_.size(), .size = count.value_or(1), .counted = count.has_value()};
  if (counts_[kind] + group.size > kMaxParts) {
    return table.at("count").refuse("more than the limit of {} parts of one kind", kMaxParts);
  }
  Expected<> done = claim(table.name, group, table);
  for (std::size_t i = 0; done && i < group.size; ++i) {
    const std::string name = count ? fmt::format("{}{}", table.name, i) : table.name;
    if (count) done = claim(name, {.first = parts_.size()}, table);
    parts_.push_back({.name = name, .kind = kind, .index = counts_[kind]++, .node = &table});
  }
  return done.map([&] { return group; });
}

Expected<> Directory::claim(const std::string& name, Group group, const Node& table) {
  const auto [holder, fresh] = groups_.try_emplace(name, group);
  if (fresh) return {};
  const Node& other = *parts_[holder->second.first].node;
  return table.refuse("the name '{}' is taken by {} at {}", name, other.path, other.where);
}

Expected<Directory::Group> Directory::find(std::string_view name, const Node& user,
                                           std::optional<Kind> wanted) const {
  if (const auto found = groups_.find(name); found != groups_.end()) {
    const Kind kind = parts_[found->second.first].kind;
    if (kind == wanted.value_or(kind)) return found->second;
    return user.refuse("'{}' is a {}, not a {}", name, noun(kind), noun(*wanted));
  }
  std::vector<std::string> known;
  for (const auto& [other, group] : groups_) {
    if (!wanted || parts_[group.first].kind == *wanted) known.push_back(other);
  }
  return user.refuse("there is no {} named '{}'; {}", wanted ? noun(*wanted) : "host, switch or device", name,
                     suggestion(name, known));
}

Expected<> Directory::connect(std::size_t upper, std::size_t lower, const std::string& link,
                              const Node& user) {
  Part& part = parts_[lower];
  if (upper == lower) return user.refuse("this makes a loop: '{}' is linked to itself", part.name);
  const std::set<std::size_t> above = lineage(upper);
  if (above.contains(lower))
    return user.refuse("this makes a loop: '{}' lies below '{}' already", parts_[upper].name, part.name);
  if (part.kind == Kind::kDevice && !part.parents.empty()) {
    const bool loop =
        std::ranges::any_of(lineage(lower), [&](std::size_t other) { return above.contains(other); });
    return user.refuse("{}'{}' has the upstream link '{}' already, and a device has one",
                       loop ? "this makes a loop: " : "", part.name, part.upstream_link);
  }
  part.parents.push_back(upper);
  part.upstream_link = link;
  part.upstream_node = &user;
  return {};
}

Expected<> Directory::check_connected() const {
  for (const Part& part : parts_) {
    if (part.kind == Kind::kHost || !part.parents.empty()) continue;
    return part.node->refuse("no link leads from a host to '{}'; {}", part.name,
                             part.node->made_by_set ? "the file has no such table, so --set made it"
                                                    : "it must come second in a link's `between`");
  }
  const auto is_host = [this](std::size_t part) { return parts_[part].kind == Kind::kHost; };
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const Part& part = parts_[index];
    if (part.parents.size() < 2) continue;
    const bool twice = std::ranges::any_of(part.parents, [&](std::size_t parent) {
      return is_host(parent) && std::ranges::count(part.parents, parent) > 1;
    });
    if (!twice && std::cmp_less_equal(part.parents.size(), std::ranges::count_if(lineage(index), is_host)))
      continue;
    return part.upstream_node->refuse("this makes a loop: each upstream link of '{}' needs a host of its own",
                                      part.name);
  }
  return {};
}

std::set<std::size_t> Directory::lineage(std::size_t part) const {
  std::set<std::size_t> seen;
  for (std::vector<std::size_t> open{part}; !open.empty();) {
    const std::size_t next = open.back();
    open.pop_back();
    if (seen.insert(next).second) std::ranges::copy(parts_[next].parents, std::back_inserter(open));
  }
  return seen;
}

}  // namespace flitlab::formats::scenario
