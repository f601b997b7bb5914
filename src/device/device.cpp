#include "device/device.h"

namespace flitlab::device {

Device::Device(link::Context context, const Config& config, std::uint64_t serial, const link::PortSpec& port)
    : port_{context, port, *this, 0},
      io_{context, config, port, serial, port_},
      memory_{context.scheduler, config, port_, io_} {}

void Device::on_message(std::size_t /*port*/, const wire::Message& message) {
  memory_.handle_request(message);
}

void Device::on_room(std::size_t /*port*/) {
  memory_.handle_room();
  io_.handle_room();
}

void Device::on_link_down(std::size_t /*port*/) {
  memory_.handle_link_down();
  io_.handle_link_down();
}

sim::Report Device::report() const {
  sim::Report report;
  memory_.report(report);
  io_.report(report);
  return report;
}

}  // namespace flitlab::device
