#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "formats/importer/sketch.h"
#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::formats::importer {
namespace {

/// Goes on after a mistake, with values that do no harm, and keeps the first.
class OpenCisFabric {
 public:
  explicit OpenCisFabric(const std::string& file) : file_{file}, sketch_{"an OpenCIS file", file} {}

  Expected<Sketch> sketch(const YAML::Node& root) {
    for (const YAML::Node& port : items(field(root, "port_configs"))) {
      const std::string type = lower_case(field(port, "type").Scalar());
      if (type != "usp" && type != "dsp") refuse(port, "expected type: USP or type: DSP");
      upstream_.push_back(type == "usp");
    }
    Sketch::Table& table = sketch_.add("switch", "sw", file_);
    add_devices(field(root, "devices"));
    std::set<std::uint64_t> spare;
    for (const YAML::Node& vcs : items(field(root, "virtual_switch_configs"))) spare.insert(add_host(vcs));
    if (error_) return tl::unexpected{*error_};
    if (hosts_ == 0) return fail(file_, "virtual_switch_configs is empty, so there is no host");

    if (*spare.rbegin() > 0) table.set("spare_vppbs", *spare.rbegin());
    if (spare.size() > 1)
      sketch_.note("Each virtual switch gets as many unbound vPPBs as the one with the most.");
    if (std::cmp_greater(std::ranges::count(upstream_, true), hosts_))
      sketch_.note("An upstream port without a virtual switch is left out.");
    for (const auto& [port, device] : devices_) {
      if (hosts_ == 1 && !device.logical_devices && !device.bound)
        sketch_.note(
            fmt::format("{} starts out bound, as does any SLD of a switch with one host.", device.name));
    }
    return std::move(sketch_);
  }

 private:
  struct Device {
    std::string name;
    std::optional<std::uint64_t> logical_devices;
    bool bound = false;
  };
  static constexpr std::size_t kMaxItems = 256;
  static constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 50U;

  [[nodiscard]] std::string where(const YAML::Node& node) const {
    return node.Mark().is_null() ? file_ : fmt::format("{}:{}", file_, node.Mark().line + 1);
  }
  void refuse(const YAML::Node& node, std::string cause) {
    if (!error_) error_ = Error{where(node), std::move(cause)};
  }

  static bool has(const YAML::Node& map, const char* key) { return map.IsMap() && map[key].IsDefined(); }
  YAML::Node field(const YAML::Node& map, const char* key) {
    if (has(map, key)) return map[key];
    refuse(map, fmt::format("the key '{}' is missing", key));
    return {};
  }
  std::vector<YAML::Node> items(const YAML::Node& list) {
    if (list.IsNull() || error_) return {};
    if (list.IsSequence() && list.size() <= kMaxItems) return {list.begin(), list.end()};
    refuse(list, fmt::format("expected a list of at most {}", kMaxItems));
    return {};
  }
  std::uint64_t whole(const YAML::Node& node) {
    const auto value = parse_whole(node.Scalar());
    if (value && *value < kMaxItems) return *value;
    refuse(node, fmt::format("expected a number below {}, not '{:.40}'", kMaxItems, node.Scalar()));
    return 0;
  }
  std::uint64_t bytes(const YAML::Node& node) {
    const auto value = parse_binary_size(node.Scalar());
    if (value && *value <= kMaxBytes) return *value;
    refuse(node, fmt::format("expected a size such as 256M, not '{:.40}'", node.Scalar()));
    return 0;
  }
  std::uint64_t port_index(const YAML::Node& node, bool upstream) {
    const std::uint64_t index = whole(node);
    if (index >= upstream_.size() || upstream_[index] != upstream)
      refuse(node, fmt::format("port {} is not a {} in port_configs", index, upstream ? "USP" : "DSP"));
    return index;
  }

  void add_devices(const YAML::Node& lists) {
    if (!lists.IsMap() && !lists.IsNull())
      refuse(lists, "expected single_logical_devices or multi_logical_devices");
    if (!lists.IsMap()) return;
    for (const auto& list : lists) {
      const std::string& kind = list.first.Scalar();
      if (kind == "single_logical_devices") {
        for (const YAML::Node& sld : items(list.second))
          add_device(sld, bytes(field(sld, "memory_size")), std::nullopt);
      } else if (kind == "multi_logical_devices") {
        for (const YAML::Node& mld : items(list.second)) add_mld(mld);
      } else {
        sketch_.note(fmt::format("The devices under {} are left out.", kind));
      }
    }
  }

  void add_mld(const YAML::Node& mld) {
    std::set<std::uint64_t> sizes;
    std::uint64_t count = 0;
    for (const YAML::Node& ld : items(field(mld, "logical_devices"))) {
      sizes.insert(bytes(field(ld, "memory_size")));
      count = std::max(count, whole(field(ld, "ld_id")) + 1);
    }
    if (sizes.empty()) {
      sketch_.note("An MLD that lists no logical devices starts with all that it supports.");
      add_device(mld, bytes(field(mld, "total_capacity")), whole(field(mld, "num_lds_supported")));
      return;
    }
    if (sizes.size() > 1)
      sketch_.note("The logical devices of an MLD start out alike, so each has the size of the largest.");
    add_device(mld, count * *sizes.rbegin(), count);
  }

  void add_device(const YAML::Node& node, std::uint64_t capacity,
                  std::optional<std::uint64_t> logical_devices) {
    const std::uint64_t port = port_index(field(node, "port_index"), /*upstream=*/false);
    const std::string name = fmt::format("{}{}", logical_devices ? "mld" : "sld", port);
    if (!devices_.try_emplace(port, Device{name, logical_devices}).second)
      refuse(node, fmt::format("port {} has a device already", port));
    Sketch::Table& table = sketch_.add_device(name, capacity, where(node));
    if (logical_devices) table.set("logical_devices", *logical_devices);
    sketch_.add_link(fmt::format("down{}", port), fmt::format("sw:{}", port), name, where(node));
    if (has(node, "serial_number")) sketch_.note("Serial numbers are not carried over.");
  }

  /// Gives the number of its unbound vPPBs.
  std::uint64_t add_host(const YAML::Node& vcs) {
    const std::string name = fmt::format("host{}", hosts_++);
    const std::uint64_t port = port_index(field(vcs, "upstream_port_index"), /*upstream=*/true);
    sketch_.add("host", name, where(vcs));
    sketch_.add_link(fmt::format("up{}", hosts_ - 1), name, fmt::format("sw:{}", port), where(vcs));

    const YAML::Node list = field(vcs, "initial_bounds");
    const std::vector<YAML::Node> bounds = items(list);
    if (const std::uint64_t vppbs = whole(field(vcs, "vppb_counts")); vppbs != bounds.size())
      refuse(list, fmt::format("initial_bounds has {} entries, and vppb_counts is {}", bounds.size(), vppbs));
    std::vector<std::string> targets;
    for (const YAML::Node& bound : bounds) {
      if (auto target = target_of(bound)) targets.push_back(std::move(*target));
    }
    if (!targets.empty()) sketch_.add_region(name, name, targets, where(list)).set("ways", 1);
    return bounds.size() - targets.size();
  }

  /// None for a vPPB that is unbound.
  std::optional<std::string> target_of(const YAML::Node& bound) {
    const std::vector<YAML::Node> parts =
        bound.IsSequence() ? items(bound) : std::vector<YAML::Node>(1, bound);
    if (parts.empty() || parts.size() > 2) {
      refuse(bound, "expected a port, [port], [port, ld_id] or -1");
      return std::nullopt;
    }
    if (parts.front().Scalar() == "-1") return std::nullopt;
    const std::uint64_t port = port_index(parts.front(), /*upstream=*/false);
    const std::uint64_t ld = parts.size() == 2 ? whole(parts.back()) : 0;
    const auto found = devices_.find(port);
    if (found == devices_.end()) {
      sketch_.note(fmt::format("Port {} has no device, so its vPPB is left unbound.", port));
      return std::nullopt;
    }
    Device& device = found->second;
    device.bound = true;
    if (ld >= device.logical_devices.value_or(1))
      refuse(bound, fmt::format("the device on port {} has no ld_id {}", port, ld));
    return device.logical_devices ? fmt::format("{}.{}", device.name, ld) : device.name;
  }

  const std::string& file_;
  Sketch sketch_;
  std::vector<bool> upstream_;               // By port.
  std::map<std::uint64_t, Device> devices_;  // By port.
  std::size_t hosts_ = 0;
  std::optional<Error> error_;
};

}  // namespace

Expected<Sketch> sketch_opencis(const std::string& text, const std::string& file) {
  try {
    return OpenCisFabric{file}.sketch(YAML::Load(text));
  } catch (const YAML::Exception& error) {
    return fail(error.mark.is_null() ? file : fmt::format("{}:{}", file, error.mark.line + 1),
                "not valid YAML: {}", error.msg);
  }
}

}  // namespace flitlab::formats::importer
