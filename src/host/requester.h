#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/random.h"
#include "host/line_table.h"
#include "host/root_complex.h"
#include "host/traffic_config.h"
#include "host/traffic_source.h"
#include "link/ports.h"
#include "sim/histogram.h"

namespace flitlab::host {

/// A source of traffic, and the region that it uses.
struct Workload {
  TrafficConfig config;
  std::size_t region = 0;  ///< Among those of its host.
  Random random{0};
};

/// What has become of a source's requests. Latency runs from when the source makes a request, so it includes
/// any wait for an earlier request to the same line.
struct TrafficStats {
  sim::Histogram reads;  ///< Those that were answered without poison.
  sim::Histogram writes;
  std::uint64_t poisoned = 0;
  std::uint64_t data_errors = 0;
  Instant first_request;
  Instant last_completion;
};

/// A host's CXL.mem master: it issues its sources' requests, matches the responses, and checks all data read.
class Requester {
 public:
  Requester(sim::Scheduler& scheduler, const link::Ports& ports, const RootComplex& root_complex,
            std::span<const Workload> workloads);
  Requester(const Requester&) = delete;
  Requester(Requester&&) = delete;
  Requester& operator=(const Requester&) = delete;
  Requester& operator=(Requester&&) = delete;
  ~Requester();

  /// Starts each source whose region was set up.
  void start();
  void handle_response(link::Port& port, const wire::Message& response);

  /// Every request of the sources that were started has been answered.
  [[nodiscard]] bool done() const { return unanswered_ == 0; }
  [[nodiscard]] std::size_t in_flight() const { return requests_.size() - free_tags_.size(); }
  [[nodiscard]] const TrafficStats& stats(std::size_t source) const;

 private:
  struct Source;
  struct Request {
    Source* source = nullptr;
    Access access;
    Instant made;
    std::uint32_t version = 0;
    bool sent = false;
  };

  void issue(Source& source);
  void send_granted();

  const link::Ports& ports_;
  const RootComplex& root_complex_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Request> requests_;  // By tag.
  std::vector<std::uint16_t> free_tags_;
  LineTable lines_;
  std::vector<LineTable::Grant> granted_;
  std::uint64_t unanswered_ = 0;
};

}  // namespace flitlab::host
