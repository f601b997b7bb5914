#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "formats/intake/options.h"
#include "formats/intake/tape.h"
#include "formats/intake/unit.h"
#include "wire/signal.h"

// The second half of reading: from bytes in wire order to units.

namespace flitlab::formats::intake {

/// What became of the bytes that are in no unit.
struct Tally {
  std::uint64_t units = 0;
  std::uint64_t bad_lines = 0;
  std::uint64_t before = 0;  ///< Bytes ahead of a stream's first whole unit.
  std::uint64_t after = 0;
  std::uint64_t unwanted = 0;   ///< Units of another kind than was asked for.
  std::uint64_t lane_data = 0;  ///< Data symbols of lanes that are in no flit.
  std::array<bool, 3> codings{};
  bool descrambled = false;
};

/// Passes on the units that were asked for, and counts.
class Outlet {
 public:
  Outlet(Content wanted, Sink& sink) : wanted_{wanted}, sink_{sink} {}

  void take(const Unit& unit) {
    if (wanted_ != Content::kLink && wanted_ != unit.content) {
      ++tally.unwanted;
      return;
    }
    ++tally.units;
    sink_.take(unit);
  }
  void reject(const BadLine& bad) {
    ++tally.bad_lines;
    sink_.reject(bad);
  }

  Tally tally;

 private:
  Content wanted_;
  Sink& sink_;
};

/// Finds the units of one stream.
class Cutter {
 public:
  explicit Cutter(Outlet& outlet) : outlet_{outlet} {}
  Cutter(const Cutter&) = delete;
  Cutter(Cutter&&) = delete;
  Cutter& operator=(const Cutter&) = delete;
  Cutter& operator=(Cutter&&) = delete;
  virtual ~Cutter() = default;

  virtual void add(const Run& run) = 0;
  /// The file says that a packet ends here.
  virtual void end_packet() {}
  /// The stream ends, or breaks off.
  virtual void cut() = 0;

 protected:
  [[nodiscard]] Outlet& outlet() const { return outlet_; }
  void mark_gap() { after_gap_ = true; }
  void emit(const Run& run, Content content, bool crc_absent = false);
  /// Takes 256, 68, 66 or 64 bytes, and makes the last two up to 68.
  void emit_flit(const Run& run);

 private:
  Outlet& outlet_;
  bool after_gap_ = false;
};

/// Each run is a unit. `flit68_bytes` is the size of those that are 68B flits.
std::unique_ptr<Cutter> cut_at_lines(Content content, unsigned flit68_bytes, Outlet& outlet);
std::unique_ptr<Cutter> cut_packets(const Options& options, Outlet& outlet);
/// `size` is 256, 68, 66 or 64. Unless flits are `expected`, a stream that has none counts as lane data.
std::unique_ptr<Cutter> cut_flits(unsigned size, bool expected, Outlet& outlet);
/// The symbols of all the lanes of one direction. Their data go to `flits`, which may be null. `lanes` are
/// those known to come.
std::unique_ptr<Cutter> cut_lanes(wire::Lanes lanes, bool scrambled, std::unique_ptr<Cutter> flits,
                                  Outlet& outlet);

}  // namespace flitlab::formats::intake
