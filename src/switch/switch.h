#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "link/ports.h"
#include "switch/config.h"
#include "switch/io/pipeline.h"
#include "switch/mem/pipeline.h"

namespace flitlab::sw {

/// A switch with one virtual hierarchy. It hands what each port receives to the pipeline for its protocol.
class Switch final : private link::PortOwner {
 public:
  /// The upstream port comes first.
  Switch(link::Context context, const Config& config, std::span<const link::PortSpec> ports);

  [[nodiscard]] const link::Ports& ports() const { return ports_; }
  [[nodiscard]] std::vector<std::string> waiting_for() const { return mem_.waiting_for(); }

 private:
  void on_message(std::size_t port, const wire::Message& message) override;
  void on_tlp(std::size_t port, const wire::Tlp& tlp) override;
  void on_room(std::size_t port) override { mem_.handle_room(port); }
  void on_link_down(std::size_t port) override;

  void route_request(const wire::Message& request);

  link::Ports ports_;
  IoPipeline io_;
  MemPipeline mem_;
};

}  // namespace flitlab::sw
