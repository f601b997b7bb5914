#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coherence/home.h"
#include "coherence/processor.h"
#include "coherence/stage.h"
#include "link/ports.h"
#include "sim/report.h"
#include "traffic/cache.h"
#include "wire/cache_tag.h"

namespace flitlab::host {

/// The host's side of `tagged_writeback`. It keeps a line at the home from the push until its echo, so
/// that no snoop can overtake the memory write.
class Pusher {
 public:
  struct Target {
    std::size_t port = 0;
    wire::Bdf id{};
    std::uint64_t bar = 0;
    coherence::Agent agent = 0;
    traffic::CacheConfig faults;
  };

  Pusher(sim::Scheduler& scheduler, Duration timeout, const link::Ports& ports, coherence::Home& home);

  /// What submit() is to call the target.
  unsigned add(const Target& target);
  void submit(unsigned target, const coherence::Operation& operation);
  /// The home has the line that `token` asked for.
  void handle_line(unsigned token, const wire::Block& block);
  /// False if it is no completion of a push.
  bool handle_tlp(std::size_t port, const wire::Tlp& tlp);

  void report(sim::Report& report) const;
  [[nodiscard]] std::size_t in_flight() const { return pushes_.size(); }

 private:
  struct Stream {
    Target target;
    std::uint64_t pushes = 0;
  };
  struct Push {
    unsigned target = 0;
    coherence::Operation operation;
    std::uint64_t serial = 0;
    bool echoed = false;
    bool timed_out = false;
  };
  struct Deadline {
    std::uint64_t key = 0;
    std::uint64_t serial = 0;
  };

  void forget(std::uint64_t key);
  void on_deadline(const Deadline& deadline);

  Duration timeout_;
  const link::Ports& ports_;
  coherence::Home& home_;
  std::vector<Stream> streams_;
  std::map<coherence::Agent, std::uint64_t> sequences_;  // The next, for each device.
  coherence::Pool<Push> pushes_;
  WordMap<unsigned> unanswered_;  // By root port, device and sequence number.
  coherence::Stage<Push> submitted_;
  coherence::Stage<Deadline> deadlines_;
  std::uint64_t sent_ = 0;
  std::uint64_t mismatches_ = 0;
  std::uint64_t timeouts_ = 0;
  std::string first_timeout_;
};

}  // namespace flitlab::host
