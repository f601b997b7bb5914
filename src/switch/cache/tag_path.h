#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "coherence/snoop_filter.h"
#include "coherence/stage.h"
#include "coherence/tag_bus.h"
#include "sim/report.h"
#include "switch/cache/routes.h"
#include "wire/cache_tag.h"

namespace flitlab::sw {

/// The switch's side of `tagged_writeback`, for the devices that hang directly on it.
class TagPath {
 public:
  /// `delay` tells how long a packet takes through the pipeline and its look-up.
  TagPath(sim::Scheduler& scheduler, VcsPorts& ports, IoRouter& router, const CacheRoutes& routes,
          coherence::SnoopFilter& filter, std::function<Duration()> delay);

  /// The bus must outlive it.
  void connect(std::size_t vppb, coherence::TagBus& bus) { lanes_[vppb].bus = &bus; }

  // These two are true if they have taken what came.
  bool handle_tlp(std::size_t port, wire::Tlp& tlp);
  bool handle_snoop_response(std::size_t vppb, const wire::Message& response);

  [[nodiscard]] std::size_t snoops_in_flight() const { return snoops_.size(); }
  void report(const std::string& prefix, sim::Report& report) const;

 private:
  struct WriteBack {
    std::size_t vppb = 0;
    wire::Tlp write;
    wire::CoherencyTag tag;
    Hpa line{};
    bool awaits_snoop = false;
  };
  /// The write-backs for one device, which leave in order so that their sequence holds.
  struct Lane {
    coherence::TagBus* bus = nullptr;
    Ring<WriteBack> queue;
    std::size_t looked_up = 0;  // So many of the first.
  };

  void advance(std::size_t vppb);
  void log_completion(const wire::TagPrefixes& echo);

  VcsPorts& ports_;
  IoRouter& router_;
  const CacheRoutes& routes_;
  coherence::SnoopFilter& filter_;
  std::function<Duration()> delay_;
  coherence::Stage<WriteBack> arrivals_;
  std::map<std::size_t, Lane> lanes_;  // By vPPB.
  coherence::Pool<Hpa> snoops_;
  std::uint64_t forwarded_ = 0;
  std::uint64_t snooped_ = 0;
  std::uint64_t mismatches_ = 0;
  std::string first_mismatch_;
};

}  // namespace flitlab::sw
