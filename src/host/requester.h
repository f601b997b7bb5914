#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/random.h"
#include "host/io/root_complex.h"
#include "host/line_table.h"
#include "link/ports.h"
#include "traffic/config.h"
#include "traffic/source.h"
#include "traffic/stats.h"

namespace flitlab::host {

/// A request needs a tag of its own, and tags have 16 bits. This holds for a host's sources together.
inline constexpr unsigned kMaxOutstanding = 1U << 16U;

/// A host's CXL.mem master: it issues its sources' requests, matches the responses, and checks all data read.
class Requester {
 public:
  Requester(sim::Scheduler& scheduler, const link::Ports& ports, const RootComplex& root_complex);
  Requester(const Requester&) = delete;
  Requester(Requester&&) = delete;
  Requester& operator=(const Requester&) = delete;
  Requester& operator=(Requester&&) = delete;
  ~Requester();

  /// `stats` must outlive it.
  void start(const traffic::Config& config, const RegionPlan& region, Random random, traffic::Stats& stats);
  /// False if it answers none of its requests.
  bool handle_response(const wire::Message& response);
  /// The range has been remapped, which moves no data.
  void void_contents(traffic::Range range) { lines_.void_contents(range); }

  [[nodiscard]] std::size_t in_flight() const { return requests_.size() - free_tags_.size(); }

 private:
  struct Source;
  struct Request {
    Source* source = nullptr;
    traffic::Access access;
    Instant made;
    std::uint32_t version = 0;
    bool sent = false;
  };

  [[nodiscard]] Line contents_of(const Request& request) const;
  void issue(Source& source);
  void send_granted();

  sim::Scheduler& scheduler_;
  const link::Ports& ports_;
  const RootComplex& root_complex_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Request> requests_;  // By tag.
  std::vector<std::uint16_t> free_tags_;
  LineTable lines_;
  std::uint64_t salt_ = 0;
  std::vector<LineTable::Grant> granted_;
};

}  // namespace flitlab::host
