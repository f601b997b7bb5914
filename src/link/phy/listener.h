#pragma once

#include <array>
#include <cstdint>

#include "base/time.h"
#include "wire/signal.h"

namespace flitlab::phy {

/// What each lane of a receiver has been hearing, and since when. Counting sets is then a division.
class Listener {
 public:
  enum class Sound : std::uint8_t { kSilence, kNoise, kTrainingSets, kEios, kData, kBeacon };

  struct Run {
    Sound sound = Sound::kSilence;
    Instant since;
    wire::TrainingSet set;

    bool operator==(const Run&) const = default;
  };

  void handle_signal(const wire::Signal& signal, Instant now);
  /// A signal at any other rate is as good as none.
  void tune(wire::Rate rate, Instant now);

  [[nodiscard]] const Run& operator[](unsigned lane) const { return runs_[lane]; }
  [[nodiscard]] wire::Lanes lanes(Sound sound) const;
  /// Of the lanes that hear data.
  [[nodiscard]] wire::Framing framing() const { return signal_.framing; }

  bool operator==(const Listener&) const = default;

 private:
  [[nodiscard]] Run decode(unsigned lane, Instant now) const;

  wire::Rate rate_ = wire::Rate::k2_5;
  wire::Signal signal_;
  std::array<Run, wire::kMaxLanes> runs_{};
};

}  // namespace flitlab::phy
