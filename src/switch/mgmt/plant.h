#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <tl/expected.hpp>

#include "link/ports.h"
#include "mgmt/endpoint.h"
#include "switch/binder.h"
#include "switch/mgmt/agenda.h"
#include "switch/virtual_switch.h"
#include "wire/cci/fm_api.h"

namespace flitlab::sw {

namespace cci = wire::cci;
using cci::Code;
using mgmt::Origin;
using mgmt::Outcome;
using mgmt::refuse;
using mgmt::Verdict;
using Answer = mgmt::Cci::Answer;

template <typename T>
using Found = tl::expected<T, mgmt::Refusal>;

/// What the management engine's commands act on. It turns the FM API's IDs into the switch's indices.
struct Plant {
  const link::Ports& ports;
  std::deque<VirtualSwitch>& vcss;
  Binder& binder;
  mgmt::Endpoint& endpoint;
  Agenda& agenda;
  /// To be asked ahead of each change to what Prepare for Reset saves.
  std::function<Verdict()> may_change;

  [[nodiscard]] mgmt::Component& component() const { return endpoint.component(); }
  [[nodiscard]] mgmt::Cci& cci() const { return component().cci(); }

  [[nodiscard]] Found<std::size_t> find_port(unsigned id) const;
  [[nodiscard]] Found<std::size_t> find_downstream_port(unsigned id) const;
  [[nodiscard]] Found<VirtualSwitch*> find_vcs(unsigned id) const;
  /// Among the ports of that virtual switch.
  [[nodiscard]] Found<std::size_t> find_vppb(unsigned vcs, unsigned id) const;

  /// The virtual switch whose upstream port it is.
  [[nodiscard]] std::optional<std::size_t> vcs_above(std::size_t port) const;
  [[nodiscard]] std::optional<Binder::Target> target_of(std::size_t vcs, std::size_t vppb) const;
  /// "vPPB 2 of VCS 1", if the target is bound. For a whole port, any logical device counts.
  [[nodiscard]] std::optional<std::string> holder_of(Binder::Target target) const;
  /// "port 4", or "LD 1 of port 4".
  [[nodiscard]] std::string describe(Binder::Target target) const;
};

}  // namespace flitlab::sw
