#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "coherence/holders.h"
#include "coherence/pool.h"
#include "coherence/stage.h"
#include "host/io/root_complex.h"
#include "link/ports.h"
#include "wire/cache.h"

namespace flitlab::host {

/// The memory behind a host's home agent: its own, and over CXL.mem that of its regions.
class HomeMemory {
 public:
  /// It uses the highest CXL.mem tags.
  static constexpr unsigned kTags = 4096;

  /// A range in a Type 2 device, which may cache it too.
  struct DeviceCoherent {
    Hpa base{};
    std::uint64_t size = 0;
    std::optional<coherence::Agent> owner;  ///< None if the host cannot hear the device's cache.
  };

  /// `done` is called once for each access that was begun.
  HomeMemory(sim::Scheduler& scheduler, Duration latency, const link::Ports& ports,
             const RootComplex& root_complex, std::function<void(Hpa, const wire::Block&)> done);

  void add(const DeviceCoherent& range) { device_coherent_.push_back(range); }
  [[nodiscard]] bool claims(Hpa line) const;
  /// Null for other memory.
  [[nodiscard]] const DeviceCoherent* device_coherent(Hpa line) const;

  /// As Home::Client::acquire. False: there is nothing to wait for.
  bool acquire(Hpa line, wire::Snoop snoop, bool reads);
  void write(Hpa line, const wire::Block& block);
  /// Lets a Type 2 device complete a request to its own memory (CXL 2.0 Table 20).
  void forward(Hpa line, bool write, unsigned cqid, bool host_shares);
  /// False if it answers nothing that is in flight.
  bool handle_response(const wire::Message& response);

  [[nodiscard]] std::size_t in_flight() const { return tags_.size(); }

 private:
  struct Access {
    wire::Message request;
    bool awaits_data = false;
    bool awaits_completion = false;
    wire::Block block;
  };

  void begin(const Access& access);
  void send_waiting();
  void send(const wire::Message& request);
  void on_dram(Hpa line);

  Duration latency_;
  const link::Ports& ports_;
  const RootComplex& root_complex_;
  std::function<void(Hpa, const wire::Block&)> done_;
  std::vector<DeviceCoherent> device_coherent_;
  WordMap<wire::Block> written_;
  coherence::Stage<Hpa> dram_;
  coherence::Pool<Access> tags_;
  Ring<Access> waiting_;  // For tags.
};

}  // namespace flitlab::host
