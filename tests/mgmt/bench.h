#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "mgmt/endpoint.h"
#include "support/hex.h"

namespace flitlab::mgmt {

using testing::from_hex;
using testing::to_hex;

/// A memory device's component, and a caller that waits for each response.
class ComponentBench : public ::testing::Test {
 public:
  static Origin mailbox() { return {.interface = cci::over::kMailbox}; }

  cci::Message call(const cci::Command& command, Bytes input = {}, const Origin& origin = {}) {
    std::optional<cci::Message> response;
    component.cci().submit({.opcode = command.opcode, .payload = std::move(input)}, origin,
                           [&](const cci::Message& answer) { response = answer; });
    while (!response && scheduler.step()) {
    }
    return response.value();
  }
  template <typename In>
  Code code_of(const cci::Command& command, In input, const Origin& origin = {}) {
    return call(command, wire::pack(std::move(input)), origin).code;
  }
  template <typename Out, typename In = wire::NoPayload>
  Out ask(const cci::Command& command, In input = {}, const Origin& origin = {}) {
    const cci::Message response = call(command, wire::pack(std::move(input)), origin);
    EXPECT_EQ(response.code, Code::kSuccess) << component.cci().transcript();
    return wire::unpack<Out>(response.payload).value();
  }
  void settle() {
    while (scheduler.step()) {
    }
  }

  sim::Scheduler scheduler;
  events::Stream events;
  Component component{{scheduler, events, "mem", Random{1}},
                      {},
                      cci::by::kMemory,
                      {.vendor = 0x1234, .serial = 7, .type = cci::ComponentType::kType3}};
};

}  // namespace flitlab::mgmt
