#pragma once

#include <cstdint>

#include "link/port.h"
#include "wire/tlp.h"

namespace flitlab::sw {

/// The switch's own dealings with an MLD, through the logical device that the fabric manager owns.
class MldPort {
 public:
  explicit MldPort(link::Port& port) : port_{port} {}

  /// Writes the LD-ID Hot Reset Vector, once it has found the MLD DVSEC (CXL 2.0 §8.1.10.2).
  void reset(unsigned ld);
  /// From reset() until that write has completed, or the link has gone down.
  [[nodiscard]] bool resetting() const { return step_ != Step::kNone; }
  /// From that logical device, without its prefix.
  void handle_tlp(const wire::Tlp& tlp);
  void handle_link_down();

 private:
  /// The answer that it waits for.
  enum class Step : std::uint8_t { kNone, kHeader, kDvsecId, kWrite };

  void read_header(unsigned offset);
  void write_vector();
  void send(Step step, wire::Tlp request);

  link::Port& port_;
  Step step_ = Step::kNone;
  unsigned offset_ = 0;  // Of the capability in hand.
  unsigned next_ = 0;
  bool found_ = false;
  std::uint32_t resets_ = 0;
};

}  // namespace flitlab::sw
