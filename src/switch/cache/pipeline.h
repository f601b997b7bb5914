#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coherence/engine.h"
#include "coherence/snoop_filter.h"
#include "coherence/stage.h"
#include "link/port.h"
#include "sim/report.h"
#include "switch/cache/routes.h"
#include "switch/cache/tag_path.h"
#include "switch/config.h"
#include "switch/crossbar.h"
#include "switch/io/router.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// The CXL.cache side of one virtual switch. Ports are those of VcsPorts.
///
/// Its coherency engine either follows messages on their way through the crossbar, or ends them.
class CachePipeline {
 public:
  /// The time through the crossbar that all virtual switches share for CXL.cache.
  static Duration latency(const Config& config) { return config.cache.latency; }

  CachePipeline(link::Context context, const Config& config, VcsPorts& ports, IoRouter& router,
                Crossbar& crossbar);

  /// Builds the coherency engine, which costs time and memory, once the caches below are enabled. Until then
  /// the pipeline refuses every message.
  void start();
  /// After start(), and with `tagged_writeback`. The bus must outlive it.
  void connect_tag_bus(unsigned vppb_number, coherence::TagBus& bus);

  void handle_message(std::size_t port, const wire::Message& message);
  /// Sees each TLP ahead of the CXL.io pipeline, and may change it. True if it has taken the TLP.
  bool handle_tlp(std::size_t port, wire::Tlp& tlp) { return tags_ && tags_->handle_tlp(port, tlp); }
  /// Only the crossbar waits for room: all that the engine sends has a buffer waiting for it.
  void handle_room(std::size_t /*port*/) {}
  /// That of kUpstream resets the virtual switch, whose cleared registers then stop CXL.cache.
  void handle_link_down(std::size_t port) { ++link_downs_[port]; }

  /// A request of a cache is in the switch, or still to be answered.
  [[nodiscard]] bool serves_caches() const;
  /// The same, or a snoop.
  [[nodiscard]] bool busy() const;
  /// The snoop filter's entries, when it is not busy().
  [[nodiscard]] std::vector<coherence::TrackedLine> save();
  /// In place of all that it knows. Caches that were reset since save() hold nothing.
  void restore(std::vector<coherence::TrackedLine> lines);
  [[nodiscard]] coherence::FilterCounters filter_counters() const;

  /// Each path begins with `prefix`.
  void report(const std::string& prefix, sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  /// A message that still holds its receive buffer.
  struct Arrival {
    std::size_t port = 0;
    std::uint32_t link_downs = 0;
    wire::Message message;  // With the CacheID that it has above the switch.
  };

  void start_engine();
  Duration time_lookup();
  void follow(const Arrival& arrival);
  void on_looked_up(const Arrival& arrival);
  void cross(const Arrival& arrival);
  void drop(std::size_t port, const wire::Message& message);
  void send(std::size_t port, unsigned cache_id, wire::Message message);

  sim::Scheduler& scheduler_;
  CacheConfig config_;
  VcsPorts& ports_;
  IoRouter& router_;
  Crossbar& crossbar_;
  CacheRoutes routes_;
  std::vector<std::uint32_t> link_downs_;  // By port.
  std::vector<std::uint32_t> downs_at_save_;
  std::size_t looking_up_ = 0;
  std::size_t requests_looking_up_ = 0;  // Of those, the caches'.
  coherence::FilterCounters earlier_;    // Of engines before the last restore().
  std::optional<coherence::Stage<Arrival>> lookups_;
  std::optional<coherence::SnoopFilter> filter_;
  std::optional<coherence::Engine> engine_;
  std::optional<TagPath> tags_;
  std::uint64_t messages_ = 0;
  std::uint64_t busy_lookups_ = 0;
};

}  // namespace flitlab::sw
