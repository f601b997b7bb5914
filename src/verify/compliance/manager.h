#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "verify/compliance/bench.h"
#include "wire/cci/fm_api.h"

namespace flitlab::compliance {

/// A fabric manager at the bench's switch, out of band. A command that is refused fails the test.
class Manager {
 public:
  struct Target {
    std::uint8_t port = 0;
    std::optional<std::uint8_t> ld;
  };

  explicit Manager(Bench& bench) : bench_{bench} {}

  wire::cci::PortState port_state(std::uint8_t port);
  /// The vPPB of that VCS that is bound to it.
  std::optional<std::uint8_t> vppb_of(std::uint8_t vcs, Target target);
  /// To the first free vPPB. Both of these wait until the system is quiet.
  void bind(std::uint8_t vcs, Target target);
  /// As a managed removal.
  void unbind(std::uint8_t vcs, Target target);
  void assert_perst(std::uint8_t port);

  // Configuration space.
  std::uint32_t read_ppb(std::uint8_t port, unsigned offset);
  void write_ppb(std::uint8_t port, unsigned offset, std::uint32_t value);
  std::uint32_t read_ld(std::uint8_t port, std::uint16_t ld, unsigned offset);

 private:
  Bytes call(const wire::cci::Command& command, Bytes input);
  std::vector<wire::cci::VppbInfo> vppbs(std::uint8_t vcs);

  Bench& bench_;
};

}  // namespace flitlab::compliance
