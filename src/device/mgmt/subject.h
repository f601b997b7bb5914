#pragma once

#include <cstdint>

#include "device/io/endpoint.h"
#include "device/mgmt/config.h"
#include "device/store.h"
#include "mgmt/component.h"
#include "regs/interleave.h"

namespace flitlab::device {

namespace cci = wire::cci;
using cci::Code;
using mgmt::Origin;
using mgmt::Outcome;
using mgmt::refuse;
using mgmt::Verdict;

/// The logical device that a set of commands acts on.
struct Subject {
  const MgmtConfig& config;
  mgmt::Component& component;
  const Endpoint& endpoint;
  Store& store;

  /// Its capacity, in the 256 MiB of the commands.
  [[nodiscard]] std::uint64_t units() const { return endpoint.capacity() / regs::kHdmUnit; }

  /// Serves a command that needs the media, by `Outcome handler(input, origin)`.
  template <typename In = wire::NoPayload, typename Handler>
  void serve_media(const cci::Command& command, Handler handler) const {
    component.cci().serve<In>(command, [*this, handler](const In& input, const Origin& origin) {
      return check_media().and_then([&]() -> Outcome { return handler(input, origin); });
    });
  }
  [[nodiscard]] Verdict check_media() const {
    if (store.disabled())
      return refuse(Code::kMediaDisabled, "the media are disabled until a Sanitize has completed");
    return {};
  }
};

}  // namespace flitlab::device
