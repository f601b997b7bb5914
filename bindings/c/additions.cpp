#include "c/additions.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "formats/scenario/stages.h"

namespace flitlab::capi {
namespace {

using formats::scenario::Node;

/// `name` stands for it in messages.
Expected<Node> read_table(const std::string& name, std::string_view table,
                          std::initializer_list<std::string_view> unwanted) {
  const auto document = formats::scenario::parse_document(fmt::format("{} = {}", name, table), name);
  if (!document) return tl::unexpected{document.error()};
  if (document->children.size() != 1 || document->children.front().as<Node::Table>() == nullptr)
    return fail({}, "a {} is one table in braces", name);
  for (const std::string_view key : unwanted) {
    if (const Node* found = document->children.front().find(key))
      return found->refuse("only a scenario's own can have this");
  }
  return document->children.front();
}

/// The scenario, with `entry` as its only table of that kind. Its traffic is left out, since resolving that
/// reads each trace to its end.
Expected<fabric::Description> resolve_with(Node scenario, const std::string& kind, Node entry) {
  std::erase_if(scenario.children,
                [&](const Node& child) { return child.name == kind || child.name == "traffic"; });
  scenario.children.push_back({.name = kind, .children = {std::move(entry)}});
  return formats::scenario::resolve(scenario);
}

/// The table has one line, and its cause names the key.
Error without_place(Error error) { return {.cause = std::move(error.cause)}; }

Expected<LinkFault> only_fault(const fabric::Description& description) {
  const auto link =
      std::ranges::find_if(description.links, [](const auto& one) { return !one.channel.faults.empty(); });
  return LinkFault{static_cast<std::size_t>(link - description.links.begin()), link->channel.faults.front()};
}

/// A step's names are resolved from a host: the first that reaches all that it speaks of.
Expected<fabric::ManagerConfig::Step> resolve_step(const Node& scenario, const Node& step) {
  std::optional<Error> first;
  for (const Node& host : scenario.at("host").children) {
    const Node manager{.name = "caller",
                       .children = {{.name = "host", .value = host.name},
                                    {.name = "steps", .value = Node::List{}, .children = {step}}}};
    const Expected<fabric::Description> description = resolve_with(scenario, "manager", manager);
    if (description) return description->managers.front().steps.front();
    if (!first) first = description.error();
  }
  return tl::unexpected{first.value()};
}

}  // namespace

Expected<LinkFault> read_fault(const Node& scenario, std::string_view table) {
  return read_table("fault", table, {"from"})
      .and_then([&](const Node& fault) { return resolve_with(scenario, "fault", fault); })
      .and_then(only_fault)
      .map_error(without_place);
}

Expected<fabric::ManagerConfig::Step> read_step(const Node& scenario, std::string_view table) {
  return read_table("step", table, {"at", "after", "repeat", "expect_refusal", "deadline"})
      .and_then([&](const Node& step) { return resolve_step(scenario, step); })
      .map_error(without_place);
}

}  // namespace flitlab::capi
