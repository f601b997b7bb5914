#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "formats/importer/qemu_options.h"
#include "formats/importer/sketch.h"
#include "formats/quantity.h"

namespace flitlab::formats::importer {
namespace {

constexpr std::string_view kBridge = "pxb-cxl";
constexpr std::string_view kRootPort = "cxl-rp";
constexpr std::string_view kUpstream = "cxl-upstream";
constexpr std::string_view kDownstream = "cxl-downstream";
constexpr std::string_view kType3 = "cxl-type3";
constexpr std::array kElements{kBridge, kRootPort, kUpstream, kDownstream, kType3};

constexpr std::size_t kMaxDevices = 1024;
constexpr std::size_t kMaxWindows = 32;

bool may_sit_on(std::string_view type, std::string_view parent) {
  return type == kRootPort     ? parent == kBridge
         : type == kDownstream ? parent == kUpstream
                               : parent == kRootPort || parent == kDownstream;
}

/// A size or a count.
Expected<std::uint64_t> amount(const QemuOption& option, std::string_view key, std::uint64_t fallback) {
  if (!option.properties.contains(key)) return fallback;
  const std::string text = option.get(key);
  if (const auto value = parse_binary_size(text); value && *value < std::uint64_t{1} << 60U) return *value;
  return fail(option.where, "{}={}: {}", key, text.substr(0, 60),
              text.find('$') == std::string::npos
                  ? "expected a number, or a size such as 256M"
                  : "variables are not expanded; write the value in its place");
}

class QemuFabric {
 public:
  QemuFabric(const QemuOptions& options, const std::string& file)
      : options_{options}, file_{file}, sketch_{"a QEMU command line", file} {}

  Expected<Sketch> sketch() {
    return sort_devices()
        .and_then([&] { return check_buses(); })
        .and_then([&] { return add_host(); })
        .and_then([&] { return sketch_.check(); })
        .and_then([&] { return add_windows(); })
        .map([&] { return std::move(sketch_); });
  }

 private:
  using Options = std::vector<const QemuOption*>;
  struct Memory {
    std::string name;
    std::uint64_t capacity = 0;
    std::string bridge;
  };

  Expected<> sort_devices() {
    if (options_.devices.size() > kMaxDevices)
      return fail(file_, "more devices than the limit of {}", kMaxDevices);
    for (const QemuOption& object : options_.objects) {
      if (object.type == "cxl-vcs-switch") return fail(object.where, "a cxl-vcs-switch cannot be imported");
    }
    std::set<std::string> others;
    for (const QemuOption& device : options_.devices) {
      if (std::ranges::count(kElements, device.type) == 0) {
        others.insert(device.type);
        continue;
      }
      if (const std::string id = device.get("id"); !id.empty() && !by_id_.try_emplace(id, &device).second)
        return fail(device.where, "the id '{}' is taken at {}", id, by_id_[id]->where);
      elements_.push_back(&device);
      for (const char* key : {"sn", "cdat", "numa_node"}) {
        if (device.properties.contains(key))
          sketch_.note(fmt::format("The property {} is not carried over.", key));
      }
    }
    if (!others.empty()) sketch_.note(fmt::format("Devices left out: {}.", fmt::join(others, ", ")));
    if (!options_.variables.empty())
      sketch_.note(fmt::format("Variables that were not expanded: {}.", fmt::join(options_.variables, " ")));
    if (!elements_.empty()) return {};
    return fail(file_,
                "expected a QEMU command line with a -device pxb-cxl, or an OpenCIS file with port_configs");
  }

  Expected<> check_buses() {
    for (const QemuOption* element : elements_) {
      if (element->type == kBridge) continue;
      const std::string bus = element->get("bus");
      const auto parent = by_id_.find(bus);
      if (bus.empty())
        return fail(element->where, "the {} needs bus= with the id of its parent", element->type);
      if (parent == by_id_.end())
        return fail(element->where, "bus={}: no CXL bridge or port has that id", bus);
      if (!may_sit_on(element->type, parent->second->type))
        return fail(element->where, "bus={}: a {} cannot sit on a {}", bus, element->type,
                    parent->second->type);
      Options& siblings = children_[parent->second];
      if (!siblings.empty() && (element->type == kUpstream || element->type == kType3))
        return fail(element->where, "bus={}: that port is taken at {}", bus, siblings.front()->where);
      siblings.push_back(element);
    }
    return {};
  }

  Expected<> add_host() {
    Options ports;
    for (const QemuOption* element : elements_) {
      if (element->type != kRootPort) continue;
      ports.push_back(element);
      if (children_[element].empty())
        sketch_.note(fmt::format("The empty root port {} is left out.", element->get("id")));
    }
    sketch_.add("host", host_, file_);
    if (auto done = add_ports(host_, ports, ""); !done) return done;
    for (const QemuOption* element : elements_) {
      if (element->type != kBridge && !reached_.contains(element))
        return fail(element->where, "its bus= makes a loop, which leads to no pxb-cxl");
    }
    return {};
  }

  /// Ports keep their numbers if those differ. QEMU's need not, and the default is 0 for all.
  Expected<> add_ports(const std::string& owner, const Options& ports, const std::string& bridge) {
    std::set<std::uint64_t> numbers;
    for (const QemuOption* port : ports) {
      const auto number = amount(*port, "port", 0);
      if (!number) return tl::unexpected{number.error()};
      numbers.insert(*number);
    }
    const bool numbered = numbers.size() == ports.size();
    if (!numbered)
      sketch_.note(fmt::format("The ports of {} are numbered anew, since some share a number.", owner));
    for (const QemuOption* port : ports) {
      reached_.insert(port);
      if (children_[port].empty()) continue;
      const std::string upper = numbered ? fmt::format("{}:{}", owner, *amount(*port, "port", 0)) : owner;
      if (auto done = add_below(*port, upper, bridge.empty() ? port->get("bus") : bridge); !done) return done;
    }
    return {};
  }

  Expected<> add_below(const QemuOption& port, const std::string& upper, const std::string& bridge) {
    const QemuOption& part = *children_[&port].front();
    reached_.insert(&part);
    const std::string name = sketch_.name_for(part.get("id").empty() ? part.type : part.get("id"));
    Sketch::Table& link = sketch_.add_link(sketch_.name_for(port.get("id")), upper, name, part.where);
    if (auto done = set_speed(link, port, part); !done) return done;
    if (part.type == kType3) return add_memory(part, name, bridge);
    const Options& ports = children_[&part];
    Sketch::Table& table = sketch_.add("switch", name, part.where);
    const auto empty =
        std::ranges::count_if(ports, [&](const QemuOption* below) { return children_[below].empty(); });
    if (empty > 0) table.set("spare_vppbs", static_cast<std::uint64_t>(empty));
    return add_ports(name, ports, bridge);
  }

  /// The lower of what the two ends say. A device or a switch that says nothing has 32 GT/s and x16.
  static Expected<> set_speed(Sketch::Table& link, const QemuOption& port, const QemuOption& part) {
    const auto least = [&](std::string_view key, std::uint64_t usual) {
      return amount(part, key, usual).and_then([&](std::uint64_t own) {
        return amount(port, key, own).map([&](std::uint64_t other) { return std::min(own, other); });
      });
    };
    const auto rate = least("x-speed", 32);
    const auto width = least("x-width", 16);
    if (!rate || !width) return tl::unexpected{rate ? width.error() : rate.error()};
    // QEMU writes 2.5 GT/s as 2_5, and a number's underscores are dropped.
    if (part.get("x-speed") == "2_5" || port.get("x-speed") == "2_5") {
      link.set("rate", "2.5GT/s");
    } else {
      link.set("rate", *rate);
      if (*rate > 32) link.set("flit", "256b");
    }
    link.set("width", std::min<std::uint64_t>(*width, 16));
    return {};
  }

  /// 0 if the device does not have that property.
  [[nodiscard]] Expected<std::uint64_t> backend_size(const QemuOption& device, std::string_view key) const {
    const std::string id = device.get(key);
    if (id.empty()) return 0;
    const auto object =
        std::ranges::find(options_.objects, id, [](const QemuOption& one) { return one.get("id"); });
    if (object == options_.objects.end()) return fail(device.where, "{}={}: no -object has that id", key, id);
    if (object->get("size").empty()) return fail(object->where, "the backend '{}' needs size=", id);
    return amount(*object, "size", 0);
  }

  Expected<> add_memory(const QemuOption& device, const std::string& name, const std::string& bridge) {
    constexpr std::array kKeys{"memdev", "persistent-memdev", "volatile-memdev", "volatile-dc-memdev", "lsa"};
    std::array<std::uint64_t, kKeys.size()> sizes{};
    for (std::size_t i = 0; i < kKeys.size(); ++i) {
      const auto size = backend_size(device, kKeys[i]);
      if (!size) return tl::unexpected{size.error()};
      sizes[i] = *size;
    }
    const auto [old, persistent, fleeting, dynamic, labels] = sizes;
    const std::uint64_t capacity = old + persistent + fleeting + dynamic;
    if (capacity == 0)
      return fail(device.where, "the cxl-type3 needs volatile-memdev=, persistent-memdev= or memdev=");
    memories_.push_back({name, capacity, bridge});
    Sketch::Table& table = sketch_.add_device(name, capacity, device.where);
    if (old + persistent == 0 || old + persistent == capacity) {
      table.set("persistence", old + persistent == 0 ? "volatile" : "persistent");
    } else {
      sketch_.note(
          fmt::format("{} has both kinds of memory, so it is partitionable, and starts all volatile.", name));
    }
    if (dynamic > 0) sketch_.note(fmt::format("The dynamic capacity of {} is there from the start.", name));
    if (labels == 0) return {};
    const std::uint64_t kept = std::clamp<std::uint64_t>(labels, 2U << 10U, 16U << 20U);
    table.set("label_storage", format_bytes(kept));
    if (kept != labels) sketch_.note("Label storage is held between 2 KiB and 16 MiB.");
    return {};
  }

  Expected<> add_windows() {
    constexpr std::string_view kPrefix = "cxl-fmw.";
    std::map<std::uint64_t, QemuOption> windows;
    for (const QemuOption& machine : options_.machines) {
      for (const auto& [key, value] : machine.properties) {
        if (!key.starts_with(kPrefix)) continue;
        const std::size_t dot = key.find('.', kPrefix.size());
        const auto number = parse_whole(key.substr(kPrefix.size(), dot - kPrefix.size()));
        if (dot == std::string::npos || number.value_or(kMaxWindows) >= kMaxWindows)
          return fail(machine.where, "{}: expected cxl-fmw.N.PROPERTY, with N below {}", key, kMaxWindows);
        windows.try_emplace(*number, QemuOption{.where = machine.where})
            .first->second.properties[key.substr(dot + 1)] = value;
      }
    }
    for (const auto& [number, window] : windows) {
      if (auto done = add_window(fmt::format("fmw{}", number), window); !done) return done;
    }
    for (const Memory& memory : memories_)
      sketch_.note(fmt::format("{} is in no region: no cxl-fmw leads to it.", memory.name));
    return {};
  }

  /// In QEMU the guest makes the regions. This is the widest that it could make of what is left.
  Expected<> add_window(const std::string& name, const QemuOption& window) {
    const auto size = amount(window, "size", 0);
    const auto granularity = amount(window, "interleave-granularity", 256);
    if (!size || !granularity) return tl::unexpected{size ? granularity.error() : size.error()};
    std::vector<std::string> targets;
    std::uint64_t capacity = 0;
    for (const auto& [key, bridge] : window.properties) {
      if (!key.starts_with("targets.")) continue;
      if (!by_id_.contains(bridge) || by_id_[bridge]->type != kBridge)
        return fail(window.where, "{}={}: no pxb-cxl has that id", key, bridge);
      for (const Memory& memory : memories_) {
        if (memory.bridge != bridge) continue;
        targets.push_back(memory.name);
        capacity += memory.capacity;
      }
      std::erase_if(memories_, [&taken = bridge](const Memory& memory) { return memory.bridge == taken; });
    }
    if (targets.empty()) {
      sketch_.note(fmt::format("The window {} has no device left, and makes no region.", name));
      return {};
    }
    if (capacity > *size)
      sketch_.note(
          fmt::format("The region {} takes all of its devices, which is more than its window.", name));
    Sketch interleaved = sketch_;
    interleaved.add_region(name, host_, targets, window.where)
        .set("ways", targets.size())
        .set("granularity", *granularity);
    if (interleaved.check()) {
      sketch_ = std::move(interleaved);
      return {};
    }
    sketch_.note(
        fmt::format("The devices of {} cannot be one interleave set, so they follow one another.", name));
    sketch_.add_region(name, host_, targets, window.where).set("ways", 1).set("granularity", *granularity);
    return sketch_.check();
  }

  const QemuOptions& options_;
  const std::string& file_;
  Sketch sketch_;
  std::string host_ = sketch_.name_for("cpu");
  Options elements_;
  std::map<std::string, const QemuOption*> by_id_;
  std::map<const QemuOption*, Options> children_;
  std::set<const QemuOption*> reached_;
  std::vector<Memory> memories_;  // Those in no region yet.
};

}  // namespace

Expected<Sketch> sketch_qemu(const std::string& text, const std::string& file) {
  return read_qemu_options(text, file).and_then([&](const QemuOptions& options) {
    return QemuFabric{options, file}.sketch();
  });
}

}  // namespace flitlab::formats::importer
