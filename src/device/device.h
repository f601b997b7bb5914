#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ring.h"
#include "device/config.h"
#include "device/endpoint.h"
#include "device/media.h"
#include "device/store.h"
#include "link/port.h"
#include "sim/delay_line.h"

namespace flitlab::device {

/// A Type 3 device: it serves CXL.mem requests from its media, at the addresses that its decoders give.
class Device final : private link::PortOwner {
 public:
  Device(link::Context context, const Config& config, std::uint64_t serial, const link::PortSpec& port);

  [[nodiscard]] link::Port& port() { return port_; }
  [[nodiscard]] Store& store() { return store_; }
  [[nodiscard]] std::uint64_t reads() const { return reads_; }
  [[nodiscard]] std::uint64_t writes() const { return writes_; }
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  /// A request that the media are working on.
  struct Access {
    wire::Message request;
    std::optional<Dpa> line;
  };

  void on_message(std::size_t port, const wire::Message& request) override;
  void on_tlp(std::size_t port, const wire::Tlp& tlp) override;
  void on_room(std::size_t port) override;
  void on_link_down(std::size_t port) override;

  [[nodiscard]] bool has_room() const;
  void admit(const wire::Message& request);
  wire::Message serve(const Access& access);
  void on_media_done();

  unsigned queue_;
  link::Port port_;
  Endpoint endpoint_;
  Media media_;
  Store store_;
  Ring<wire::Message> waiting_;  // Still in their receive buffers.
  sim::DelayLine<Access> accesses_;
  std::uint64_t reads_ = 0;
  std::uint64_t writes_ = 0;
};

}  // namespace flitlab::device
