#pragma once

#include <cstddef>
#include <vector>

#include "host/io/config.h"
#include "host/io/root_complex.h"
#include "link/ports.h"
#include "sim/report.h"

namespace flitlab::host {

/// A host's CXL.io side: joins the root complex to the links.
class IoAgent {
 public:
  IoAgent(link::Context /*context*/, const IoConfig& /*config*/, const link::Ports& ports,
          std::vector<RegionRequest> regions)
      : ports_{ports}, root_complex_{ports.registers(), std::move(regions)} {}

  [[nodiscard]] RootComplex& root_complex() { return root_complex_; }
  [[nodiscard]] const RootComplex& root_complex() const { return root_complex_; }

  void start_enumeration() {
    root_complex_.start();
    send_requests();
  }
  void handle_tlp(std::size_t port, const wire::Tlp& tlp) {
    root_complex_.handle_tlp(port, tlp);
    send_requests();
  }
  void handle_room(std::size_t /*port*/) {}
  void handle_link_down(std::size_t /*port*/) {}

  void report(sim::Report& /*report*/) const {}
  [[nodiscard]] std::vector<std::string> waiting_for() const {
    const std::string enumeration = root_complex_.waiting_for();
    return enumeration.empty() ? std::vector<std::string>{} : std::vector{enumeration};
  }

 private:
  void send_requests() {
    while (auto request = root_complex_.poll_request()) ports_[request->port].send(std::move(request->tlp));
  }

  const link::Ports& ports_;
  RootComplex root_complex_;
};

}  // namespace flitlab::host
