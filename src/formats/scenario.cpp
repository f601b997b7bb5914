#include "formats/scenario.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "formats/quantity.h"
#include "formats/scenario/cache_keys.h"
#include "formats/scenario/dram_keys.h"
#include "formats/scenario/io_keys.h"
#include "formats/scenario/limits.h"
#include "formats/scenario/management_keys.h"
#include "formats/scenario/resolve.h"
#include "formats/scenario/resolve_managers.h"
#include "formats/scenario/stages.h"

namespace flitlab::formats {
namespace {

using fabric::Description;
using scenario::Directory;
using scenario::Draft;
using scenario::Kind;
using scenario::Node;

constexpr std::string_view kLeast =
    "the least is a [host.NAME], a [device.NAME] and a [link.NAME] between them";

Expected<> check_device(const Node& table, const device::Config& config) {
  if (auto sound = scenario::check_dram(table, config); !sound) return sound;
  if (!config.logical_devices) return {};
  const Node& node = table.at("logical_devices");
  if (config.type != 3) return node.refuse("only a Type 3 device can be an MLD");
  if (config.share() > 0) return {};
  return node.refuse("each needs 256MiB at least, and the device has {}", format_bytes(config.capacity));
}

Expected<> resolve_use(const Draft& draft, const Directory& directory, Description& description) {
  fabric::Topology topology{description};
  return resolve_regions(draft, directory, description, topology)
      .and_then([&](const auto& plans) { return resolve_traffic(draft, directory, plans, description); })
      .and_then([&] { return check_io(draft, description, topology); })
      .and_then([&] { return check_cache(draft, description, topology); })
      .and_then([&] { return resolve_managers(draft, directory, topology, description); });
}

Expected<> declare_parts(const Draft& draft, Directory& directory, Description& description) {
  for (const auto& [table, host] : draft.hosts) {
    if (auto group = directory.declare(*table, Kind::kHost); !group) return tl::unexpected{group.error()};
    description.hosts.push_back({table->name, host.config, host.tenant});
  }
  for (const auto& [table, config] : draft.switches) {
    if (auto group = directory.declare(*table, Kind::kSwitch); !group) return tl::unexpected{group.error()};
    description.switches.push_back({table->name, config});
  }
  for (const auto& [table, device] : draft.devices) {
    if (auto sound = check_device(*table, device.config); !sound) return sound;
    const auto group = directory.declare(*table, Kind::kDevice, device.count);
    if (!group) return tl::unexpected{group.error()};
    for (std::size_t i = 0; i < group->size; ++i) {
      description.devices.push_back({directory[group->first + i].name, device.config});
    }
  }
  return {};
}

}  // namespace

Expected<Description> scenario::resolve(const Node& document) {
  Draft draft{.file = document.where};
  if (auto done = scenario::scenario_keys().read(document, draft); !done) return tl::unexpected{done.error()};
  if (draft.links.empty()) return document.refuse("the scenario has no link; {}", kLeast);
  Description description{.seed = draft.seed};
  Directory directory;
  return declare_parts(draft, directory, description)
      .and_then([&] { return resolve_links(draft, directory, description); })
      .and_then([&] { return resolve_faults(draft, description); })
      .and_then([&] { return check_management(draft, description); })
      .and_then([&] { return resolve_use(draft, directory, description); })
      .map([&] { return std::move(description); });
}

Expected<Node> scenario::read_document(std::string_view text, const std::string& file,
                                       std::span<const std::string> settings) {
  Expected<Node> document = scenario::parse_document(text, file);
  if (!document) return tl::unexpected{document.error()};
  if (document->children.empty()) return document->refuse("the file is empty; {}", kLeast);
  for (const std::string& setting : settings) {
    if (auto done = apply_setting(*document, setting); !done) return tl::unexpected{done.error()};
  }
  return document;
}

Expected<std::string> scenario::read_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  // Stops once past the limit, so that a pipe without end is refused like any large file.
  for (std::array<char, 4096> block{}; file && text.size() <= scenario::kMaxFileBytes;) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad()) {
    return fail(path, "cannot be read: {}", std::generic_category().message(errno));
  }
  return text;
}

Expected<Description> parse_scenario(std::string_view text, const std::string& file,
                                     std::span<const std::string> settings) {
  return scenario::read_document(text, file, settings).and_then(scenario::resolve);
}

Expected<Description> load_scenario(const std::string& path, std::span<const std::string> settings) {
  return scenario::read_file(path).and_then(
      [&](const std::string& text) { return parse_scenario(text, path, settings); });
}

}  // namespace flitlab::formats
