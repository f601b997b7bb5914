#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "check/both.h"
#include "check/findings.h"
#include "wire/flit_dllp.h"

namespace flitlab::check {

/// Judges the credits of CXL.io (PCIe 6.2 §2.6.1, §3.4). It counts those of VC0, and stops counting toward a
/// receiver that advertises another virtual channel, dedicated credits or a merged pool.
class FlowControl {
 public:
  explicit FlowControl(Findings& findings) : findings_{findings} {}

  void handle_dllp(Direction way, const wire::FlowControlDllp& dllp);
  void handle_dllp(Direction way, const wire::OptimizedUpdateFc& update);
  void handle_tlp(Direction way, wire::FcType type, std::size_t data_bytes);

 private:
  struct Pool {
    unsigned field_bits = 0;
    unsigned shift = 0;  // Of the scale.
    bool infinite = false;
    std::uint64_t limit = 0;
    std::uint64_t consumed = 0;
  };
  struct Type {
    bool advertised = false;
    Pool headers{.field_bits = 8};
    Pool data{.field_bits = 12};
  };
  struct Receiver {
    std::array<Type, 3> types;
    bool counted = true;
  };

  void initialize(Receiver& receiver, const wire::FlowControlDllp& dllp);
  void update(Pool& pool, unsigned value);
  [[nodiscard]] bool require_initialized(std::string_view what);

  Findings& findings_;
  Both<Receiver> receivers_;  // By the direction of their DLLPs.
};

}  // namespace flitlab::check
