#pragma once

#include <cstdint>
#include <optional>

#include "formats/intake/cutter.h"
#include "formats/intake/lane_sets.h"
#include "formats/intake/tape.h"

namespace flitlab::formats::intake {

/// One lane's receiver. It finds the coding and the boundaries from the ordered sets themselves, follows a
/// change of rate, and descrambles.
class Lane {
 public:
  /// Is given the lane's data stream.
  class Listener {
   public:
    Listener() = default;
    Listener(const Listener&) = delete;
    Listener(Listener&&) = delete;
    Listener& operator=(const Listener&) = delete;
    Listener& operator=(Listener&&) = delete;
    virtual ~Listener() = default;

    virtual void take_data(unsigned lane, const Run& run) = 0;
    virtual void end_data(unsigned lane) = 0;
  };

  /// `scrambled` is believed until a 128b/130b TS shows otherwise.
  Lane(unsigned index, bool scrambled, Listener& listener, Outlet& outlet)
      : index_{index},
        scrambled_{scrambled},
        seed_{wire::scrambler_128b130b(index)},
        listener_{listener},
        outlet_{outlet} {}

  void add(const Run& run);
  void cut();

  /// As its last TS with a number had it.
  [[nodiscard]] std::optional<unsigned> number() const { return number_; }

 private:
  enum class State : std::uint8_t {
    kSearching,
    k8b10b,
    kSets,      // Between blocks that are ordered sets.
    kAfterSkp,  // The SKP was the first thing found, so either kind of block may follow.
    kData,
  };

  void advance(bool ending);
  /// Takes a symbol at least.
  void step();
  void step_8b10b();
  void step_in_sets();
  void step_in_data();

  bool take_set_8b10b();
  bool take_plain_block();
  void take_skp(ByteView symbols);
  bool take_scrambled_set();
  void take_damaged_set();
  void take_data(std::size_t size);
  void skip(std::size_t size);
  void give(ByteView symbols, SeenSet set);
  void end_data();

  unsigned index_;
  bool scrambled_;
  wire::Scrambler128b130b seed_;  // What an EIEOS sets.
  Listener& listener_;
  Outlet& outlet_;

  Tape tape_;
  State state_ = State::kSearching;
  wire::Scrambler8b10b short_ = wire::scrambler_8b10b();
  std::optional<wire::Scrambler128b130b> long_;
  std::optional<SeenSet::Kind> previous_;  // If a set was the last thing taken.
  std::optional<unsigned> number_;
  bool streaming_ = false;
  bool begun_ = false;
  bool after_gap_ = false;
  unsigned blocks_since_skp_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t skipped_line_ = 0;
  bool harmless_ = true;  // Whether the symbols being skipped are no fault.
};

}  // namespace flitlab::formats::intake
