#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "switch/mgmt/plant.h"
#include "wire/mctp_vdm.h"

namespace flitlab::sw {

/// The engine's own requests to the devices below, as TLPs on their links. Each port has one under way at a
/// time. Every callback is called once.
class Downlinks {
 public:
  /// The Requester ID of those requests, which no host gives to a function.
  static constexpr wire::Bdf kId = wire::make_bdf(0, 31, 7);

  explicit Downlinks(const Plant& plant) : plant_{plant} {}

  /// To the device or, in an MLD, to the logical device that the fabric manager owns.
  void call(std::size_t port, const cci::Message& request, std::function<void(Found<cci::Message>)> done);
  /// To the target itself, through a tunnel if need be. Only Success and Background Command Started are no
  /// refusal.
  void command(Binder::Target target, const cci::Command& command, const Answer& done);
  /// A request of one DWORD. A completion that is not successful is a refusal.
  void request(std::size_t port, unsigned ld, wire::Tlp tlp, std::function<void(Found<std::uint32_t>)> done);
  /// Refuses a logical device that the port's MLD does not have.
  void check_ld(std::size_t port, unsigned ld, std::function<void(Verdict)> done);

  /// From a downstream port, without its prefix. True if it is addressed to the engine.
  bool handle_tlp(std::size_t port, std::optional<unsigned> ld, const wire::Tlp& tlp);
  void handle_link_down(std::size_t port);

 private:
  /// A completion's data, or an MCTP message without its type.
  using Done = std::function<void(Outcome)>;
  struct Job {
    /// Gives its TLPs, under a tag of three bits.
    std::function<std::vector<wire::Tlp>(std::uint8_t)> make;
    unsigned ld = 0;
    Done done;
  };
  struct Line {
    std::deque<Job> jobs;
    std::uint8_t tag = 0;
    Agenda::Ticket timeout;
    wire::mctp::Reassembler reassembler{1 + cci::kMaxMessage};
  };

  void add(std::size_t port, Job job);
  void start(std::size_t port);
  void finish(std::size_t port, Outcome outcome);

  const Plant& plant_;
  std::map<std::size_t, Line> lines_;
};

}  // namespace flitlab::sw
