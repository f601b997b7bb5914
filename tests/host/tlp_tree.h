#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "device/io/endpoint.h"
#include "host/io/root_complex.h"
#include "regs/fake_port.h"
#include "switch/io/router.h"

namespace flitlab::host {

/// A host with the switches and devices that some paths imply, joined by links that take no time.
class TlpTree {
 public:
  static constexpr std::uint64_t kCapacity = std::uint64_t{1} << 30U;

  struct Landing {
    Path device;
    Dpa address{};
    auto operator<=>(const Landing&) const = default;
  };

  explicit TlpTree(const std::vector<Path>& devices) {
    for (const Path& device : devices) {
      Path at;
      for (const unsigned number : device) {
        Node& parent = nodes_[at];
        at.push_back(number);
        if (nodes_.try_emplace(at).second) parent.children.push_back(at);
        ports_.try_emplace(at, number);
      }
    }
    std::uint64_t serial = 0;
    for (auto& [path, node] : nodes_) {
      if (path.empty()) continue;
      if (node.children.empty()) {
        node.device.emplace(regs::Identity{.serial = ++serial, .capacity = kCapacity}, node.upstream);
      } else {
        node.router.emplace(ports_of(node, {&node.upstream}));
      }
    }
  }

  /// The port that faces down at the end of `path`.
  testing::FakePort& port(const Path& path) { return ports_.at(path); }

  /// Runs the host's firmware as far as it gets. `tamper` may change a request, and false loses it.
  RootComplex& boot(
      std::vector<RegionRequest> regions,
      const std::function<bool(wire::Tlp&)>& tamper = [](wire::Tlp&) { return true; }) {
    RootComplex& host = host_.emplace(ports_of(nodes_.at({}), {}), std::move(regions));
    host.start();
    while (auto request = host.poll_request()) {
      if (!tamper(request->tlp)) continue;
      if (const auto answer = send(request->port, request->tlp)) host.handle_tlp(request->port, *answer);
    }
    return host;
  }

  /// Sends a TLP down a root port's link, and gives what comes back.
  std::optional<wire::Tlp> send(std::size_t root_port, const wire::Tlp& tlp) {
    return deliver(nodes_.at(nodes_.at({}).children.at(root_port)), tlp);
  }

  /// Where the decoders take a CXL.mem request.
  [[nodiscard]] std::optional<Landing> follow(Hpa address) const {
    const auto root_port = host_->decode(address);
    if (!root_port) return std::nullopt;
    Path at = nodes_.at({}).children.at(*root_port);
    while (nodes_.at(at).router) {
      const auto egress = nodes_.at(at).router->decode(address);
      if (!egress) return std::nullopt;
      at = nodes_.at(at).children.at(*egress - 1);
    }
    const auto local = nodes_.at(at).device->decode(address);
    return local ? std::optional{Landing{at, *local}} : std::nullopt;
  }

 private:
  struct Node {
    std::vector<Path> children;
    testing::FakePort upstream;
    std::optional<sw::IoRouter> router;
    std::optional<device::Endpoint> device;
  };

  std::vector<regs::PortRegisters*> ports_of(const Node& node, std::vector<regs::PortRegisters*> ports) {
    for (const Path& child : node.children) ports.push_back(&ports_.at(child));
    return ports;
  }

  std::optional<wire::Tlp> deliver(Node& node, const wire::Tlp& sent) {
    const wire::Tlp tlp = wire::decode_tlp(encode(sent)).value();
    if (node.device) return node.device->handle(tlp);
    auto routed = node.router->route(0, tlp);
    if (routed && routed->egress != 0) {
      const auto answer = deliver(nodes_.at(node.children.at(routed->egress - 1)), routed->tlp);
      routed = answer ? node.router->route(routed->egress, *answer) : std::nullopt;
    }
    return routed && routed->egress == 0 ? std::optional{routed->tlp} : std::nullopt;
  }

  std::map<Path, Node> nodes_;  // The empty path is the host.
  std::map<Path, testing::FakePort> ports_;
  std::optional<RootComplex> host_;
};

}  // namespace flitlab::host
