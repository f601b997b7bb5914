#pragma once

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/device.h"
#include "link/phy/channel.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/memory_device.h"
#include "wire/cci/mld.h"
#include "wire/ld_id.h"
#include "wire/mctp_vdm.h"
#include "wire/mem.h"

namespace flitlab::testing {

namespace cci = wire::cci;

/// A device on a trained link, at whose other end the test is the switch, the host and the manager.
class Bench final : private link::PortOwner {
 public:
  static constexpr wire::Bdf kManager = wire::make_bdf(2, 5, 0);
  static constexpr wire::Bdf kDevice = wire::make_bdf(3, 0, 0);
  static constexpr std::uint32_t kBar = 0x8000'0000;
  static constexpr unsigned kDvsec = 0x200;

  explicit Bench(const device::Config& config = {}, bool takes_mld = true,
                 phy::FlitFormat flit = phy::FlitFormat::k68)
      : port{{scheduler, events},
             {.id = PortId{0},
              .role = phy::Role::kSwitchDownstream,
              .offer = {.flit = flit, .mld = takes_mld},
              .round_trip = kRoundTrip},
             *this,
             0},
        device{
            {scheduler, events},
            config,
            /*serial=*/7,
            {.id = PortId{1},
             .role = phy::Role::kEndpoint,
             .offer = {.flit = flit, .cache = config.has_cache(), .mld = config.logical_devices.has_value()},
             .round_trip = kRoundTrip},
            {scheduler, events, "mem", Random{1}}},
        channel_{scheduler, port.phy(), device.port().phy(), {}, Random{2}} {
    events.refusals.subscribe([this](const events::Refusal& refusal) { reason = refusal.reason; });
    events.violations.subscribe(
        [](const events::Violation& violation) { ADD_FAILURE() << violation.detail; });
    settle();
    EXPECT_TRUE(port.up());
  }

  void settle() {
    while (scheduler.step()) {
    }
  }
  void run_for(Duration time) { scheduler.run_until(scheduler.now() + time); }
  /// The loss of its link is a conventional reset of the device.
  void drop_link() {
    port.phy().request(phy::Directive::kDetect);
    settle();
    EXPECT_TRUE(port.up());
  }

  // CXL.io, to the logical device `ld` on an MLD link.

  void send(wire::Tlp tlp) {
    if (port.is_mld()) add_ld_id(tlp, ld);
    port.send(std::move(tlp));
  }
  wire::Tlp receive() {
    while (tlps.empty() && scheduler.step()) {
    }
    wire::Tlp tlp = tlps.at(0);
    tlps.erase(tlps.begin());
    EXPECT_EQ(take_ld_id(tlp), port.is_mld() ? std::optional{ld} : std::nullopt);
    return tlp;
  }
  std::uint32_t config_read(unsigned offset) {
    send(to_type0(wire::config_read({}, kDevice, offset)));
    return receive().dword(0);
  }
  void config_write(unsigned offset, std::uint32_t value) {
    send(to_type0(wire::config_write({}, kDevice, offset, value)));
    EXPECT_EQ(receive().status(), wire::CompletionStatus::kSuccess);
  }
  /// Maps BAR 0 at kBar, and the memory at address 0.
  void enable() {
    config_write(0x10, kBar);
    config_write(0x04, 0x2);
    config_write(kDvsec + 0x0C, 0x4);
  }

  // Commands, in vendor-defined messages.

  cci::Message command(std::uint16_t opcode, Bytes payload = {}) {
    namespace mctp = wire::mctp;
    Bytes body = encode(cci::Message{.tag = 9, .opcode = opcode, .payload = std::move(payload)});
    body.insert(body.begin(), raw(cci::message_type(opcode)));
    for (const mctp::Packet& packet : packetise(mctp::Message{.source = 8, .body = body}))
      send(mctp::to_tlp({.requester = kManager, .packet = packet}));
    mctp::Reassembler reassembler{4096};
    for (;;) {
      const mctp::Vdm vdm = mctp::decode_vdm(receive()).value();
      EXPECT_EQ(vdm.routing, wire::Routing::kById);
      EXPECT_EQ(vdm.target, kManager);
      if (const auto message = reassembler.add(vdm.packet))
        return cci::decode_message(std::span{message->body}.subspan(1)).value();
    }
  }
  template <typename In = wire::NoPayload>
  cci::Code code(std::uint16_t opcode, In input = {}) {
    return command(opcode, wire::pack(std::move(input))).code;
  }
  /// The output of a command that must succeed.
  template <typename In = wire::NoPayload>
  Bytes output(std::uint16_t opcode, In input = {}) {
    cci::Message response = command(opcode, wire::pack(std::move(input)));
    EXPECT_EQ(response.code, cci::Code::kSuccess) << reason;
    return std::move(response.payload);
  }
  template <typename Out, typename In = wire::NoPayload>
  Out ask(std::uint16_t opcode, In input = {}) {
    return wire::unpack<Out>(output(opcode, std::move(input))).value();
  }
  /// As the mailbox hands it over.
  template <typename In>
  cci::Code by_mailbox(std::uint16_t opcode, In input) {
    std::optional<cci::Code> code;
    device.interfaces()
        .at(port.is_mld() ? ld + 1 : 0)
        ->submit({.opcode = opcode, .payload = wire::pack(std::move(input))},
                 {.interface = cci::over::kMailbox},
                 [&](const cci::Message& response) { code = response.code; });
    while (!code && scheduler.step()) {
    }
    return code.value();
  }
  cci::Message tunnel(std::uint8_t target, std::uint16_t opcode, Bytes payload = {}) {
    const cci::Message request{.opcode = opcode, .payload = std::move(payload)};
    const cci::Tunnel outer{.id = target, .request = encode(request)};
    return cci::decode_message(ask<cci::Tunnelled>(0x5300, outer).response).value();
  }
  std::vector<cci::EventRecord> log(cci::Severity severity) {
    return ask<cci::EventRecords>(0x0100, severity).records;
  }

  // CXL.mem.

  void post(wire::Message request) {
    request.set(wire::m2s::kLdId, ld);
    port.send(request);
  }
  wire::Message exchange(const wire::Message& request) {
    responses.clear();
    post(request);
    while (responses.empty() && scheduler.step()) {
    }
    return responses.at(0);
  }
  void write(std::uint64_t address, const Line& data, bool poison = false) {
    wire::Message request = wire::mem_wr(Hpa{address}, 0, data);
    request.set(wire::m2s_rwd::kPoison, poison ? 1 : 0);
    exchange(request);
  }
  /// None if it is poisoned.
  std::optional<Line> read(std::uint64_t address) {
    const wire::Message response = exchange(wire::mem_rd(Hpa{address}, 0));
    return response.get(wire::s2m_drs::kPoison) == 0 ? std::optional{response.data} : std::nullopt;
  }

  sim::Scheduler scheduler;
  events::Stream events;
  link::Port port;
  device::Device device;
  unsigned ld = 0;
  bool returns_credits = true;
  std::vector<wire::Tlp> tlps;
  std::vector<wire::Message> responses;
  std::string reason;  ///< Of the last refusal.

 private:
  static constexpr Duration kRoundTrip = std::chrono::nanoseconds{22};

  void on_message(std::size_t /*port*/, const wire::Message& message) override {
    responses.push_back(message);
    if (returns_credits) port.release(message.channel);
  }
  void on_tlp(std::size_t /*port*/, const wire::Tlp& tlp) override { tlps.push_back(tlp); }

  phy::Channel channel_;
};

}  // namespace flitlab::testing

namespace flitlab::device {

namespace cci = wire::cci;
using cci::Code;
using testing::Bench;
using namespace std::chrono_literals;

inline constexpr Line kSecret{1, 2, 3};

}  // namespace flitlab::device
