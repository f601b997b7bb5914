#pragma once

#include <optional>
#include <string>

#include "base/ids.h"
#include "base/rule.h"
#include "link/arbmux/vlsm.h"
#include "wire/flit68.h"

namespace flitlab::arbmux {

/// A port's two vLSMs, and the ALMPs that pass between them and the partner's (CXL 3.1 §5.1, §5.2).
class ArbMux {
 public:
  /// Why the link must go through Recovery.
  struct Fault {
    const Rule* rule = nullptr;  ///< Null for a bit error, which is nobody's fault.
    std::string cause;
  };

  /// `way` is the direction in which this end transmits.
  ArbMux(Direction way, bool has_cachemem) : has_cachemem_{has_cachemem}, may_speak_{way == Direction::kDown} {}

  [[nodiscard]] const Vlsm& io() const { return io_; }
  [[nodiscard]] const Vlsm& cachemem() const { return cachemem_; }
  [[nodiscard]] bool active() const { return io_.active() && (cachemem_.active() || !has_cachemem_); }

  void handle_recovery();
  std::optional<Fault> handle_almp(const wire::Flit68& flit);

  [[nodiscard]] bool has_almp() const { return may_speak_ && (io_.has_almp() || (has_cachemem_ && cachemem_.has_almp())); }
  /// Only when has_almp().
  wire::Flit68 poll_almp();

  bool operator==(const ArbMux&) const = default;

 private:
  bool has_cachemem_;
  bool may_speak_;  // At first link-up the Upstream Port waits to be spoken to (§5.1.2.2).
  Vlsm io_{wire::VlsmId::kIo};
  Vlsm cachemem_{wire::VlsmId::kCacheMem};
};

}  // namespace flitlab::arbmux
