#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "sim/report.h"
#include "switch/cache/pipeline.h"
#include "switch/config.h"
#include "switch/crossbar.h"
#include "switch/io/pipeline.h"
#include "switch/mem/pipeline.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// What the virtual switches of one switch share.
struct Shared {
  const link::Ports& ports;
  std::deque<MldPort>& mlds;
  IoEgress& io;
  Crossbar& cache;
  Crossbar& mem;
};

/// What one host sees of a switch: its ports, and a pipeline for each protocol (CXL 2.0 §7.1).
class VirtualSwitch {
 public:
  VirtualSwitch(link::Context context, const Config& config, const VcsSpec& spec, Shared shared);

  [[nodiscard]] const VcsPorts& ports() const { return ports_; }
  [[nodiscard]] VcsPorts& ports() { return ports_; }
  [[nodiscard]] IoPipeline& io() { return io_; }
  [[nodiscard]] const IoPipeline& io() const { return io_; }
  [[nodiscard]] CachePipeline& cache() { return cache_; }
  [[nodiscard]] MemPipeline& mem() { return mem_; }
  [[nodiscard]] const MemPipeline& mem() const { return mem_; }

  /// None: the switch has had a fatal error of its own.
  void handle_viral(std::optional<std::size_t> port);
  /// Also for a vPPB that has just been unbound.
  void handle_link_down(std::size_t port);

  void report(sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  void on_internal_error();

  std::string host_;
  VcsPorts ports_;
  IoPipeline io_;
  CachePipeline cache_;
  MemPipeline mem_;
  bool viral_ = false;
};

}  // namespace flitlab::sw
