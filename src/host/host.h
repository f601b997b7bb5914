#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/requester.h"
#include "host/root_complex.h"
#include "link/ports.h"

namespace flitlab::host {

/// A host: root ports, the root complex that enumerates through them, and the requester that then uses them.
class Host final : private link::PortOwner {
 public:
  Host(link::Context context, std::span<const link::PortSpec> ports, std::vector<RegionRequest> regions,
       std::span<const Workload> workloads);

  void start_enumeration();
  void start_traffic() { requester_.start(); }

  [[nodiscard]] const link::Ports& ports() const { return ports_; }
  [[nodiscard]] const RootComplex& root_complex() const { return root_complex_; }
  [[nodiscard]] const Requester& requester() const { return requester_; }
  /// TLPs and messages. While it grows, the host is making progress.
  [[nodiscard]] std::uint64_t received() const { return received_; }
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  void on_message(std::size_t port, const wire::Message& message) override;
  void on_tlp(std::size_t port, const wire::Tlp& tlp) override;
  void send_requests();

  link::Ports ports_;
  RootComplex root_complex_;
  Requester requester_;
  std::uint64_t received_ = 0;
};

}  // namespace flitlab::host
