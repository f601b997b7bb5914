#pragma once

#include <cstddef>

#include "switch/mgmt/backlog.h"
#include "switch/mgmt/config.h"
#include "switch/mgmt/plant.h"
#include "wire/compact.h"

namespace flitlab::sw {

/// The management messages that hosts send the switch itself, and the answers to them.
class InBand {
 public:
  InBand(const Plant& plant, const MgmtConfig& config) : plant_{plant}, config_{config}, backlog_{plant} {}

  /// Takes a management TLP from an upstream port if it is for this switch. False if it is to go on, as a
  /// broadcast does.
  bool handle_tlp(std::size_t vcs, const wire::Tlp& tlp);
  [[nodiscard]] Backlog& backlog() { return backlog_; }
  void report(sim::Report& report) const;

 private:
  bool handle_mctp(std::size_t vcs, const wire::Tlp& tlp);
  bool handle_compact(std::size_t vcs, const wire::Tlp& tlp);
  void serve_compact(std::size_t vcs, const wire::compact::Message& request);
  void answer_compact(std::size_t vcs, const wire::compact::Message& request, Code code, Bytes payload);
  void admit(std::size_t vcs, const std::function<void()>& deliver);
  [[nodiscard]] const regs::Function& upstream_bridge(std::size_t vcs) const {
    return plant_.vcss[vcs].io().router().bridge(kUpstream);
  }
  void send(std::size_t vcs, wire::Tlp tlp) const;

  const Plant& plant_;
  const MgmtConfig& config_;
  Backlog backlog_;
  std::uint64_t dropped_probes_ = 0;
};

}  // namespace flitlab::sw
