#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "check/findings.h"
#include "check/layers.h"
#include "check/mode.h"
#include "check/negotiation.h"
#include "check/record.h"
#include "check/training.h"

namespace flitlab::check {

struct Options {
  /// For records that begin with a link's first flit, and lack its training.
  std::optional<Mode> mode;
  /// The longest from the start of a flit until its receiver has acted on it.
  Duration reaction = std::chrono::microseconds{10};
  bool tagged_writeback = false;  ///< That vendor option is declared.
  Listeners listeners;
};

/// Watches both directions of one link, and judges from the bytes and their times alone. It shares the codecs
/// of wire/ with our ports, and nothing else.
class LinkChecker {
 public:
  LinkChecker(const Options& options, Findings::Sink on_violation);
  LinkChecker(const LinkChecker&) = delete;
  LinkChecker(LinkChecker&&) = delete;
  LinkChecker& operator=(const LinkChecker&) = delete;
  LinkChecker& operator=(LinkChecker&&) = delete;
  ~LinkChecker() = default;

  /// Records come in the order of their times, and may hold any bytes.
  void handle(const Record& record);
  /// The records end at `at`.
  void finish(Instant at);
  /// From now on.
  void excuse(Excuse excuse) { findings_.excuse(std::move(excuse)); }

  // For records that are not all there.
  void set_blind(BlindSpot spot, bool blind = true) { findings_.set_blind(spot, blind); }
  /// The link is up in `mode`, unless the records have shown it to be up. With `first_flit`, none has crossed
  /// it yet.
  void join(Mode mode, bool first_flit = false);
  /// Some records are missing here.
  void handle_gap();
  /// Whether that has kept anything from being judged. Final after finish().
  [[nodiscard]] bool was_blind(BlindSpot spot) const { return findings_.was_blind(spot); }

  /// None while the link is not known to be up.
  [[nodiscard]] std::optional<Mode> mode() const { return layers_ ? std::optional{mode_} : std::nullopt; }
  /// Of those whose records have a line.
  [[nodiscard]] Unanswered unanswered() { return layers_ ? layers_->unanswered() : Unanswered{}; }
  /// Damage has passed a CRC since the link came up, which excuses anything.
  [[nodiscard]] bool astray() const { return findings_.astray(); }
  [[nodiscard]] const Tally& tally() const { return findings_.tally(); }

 private:
  void handle_signal(const Record& record, const wire::Signal& signal);
  void handle_flit(const Record& record);
  void come_up(Mode mode, bool first_flit);
  void rejoin();

  Options options_;
  Findings findings_;
  Training training_{findings_};
  Negotiation negotiation_{findings_};
  Both<bool> polled_;
  Mode mode_;
  std::unique_ptr<Layers> layers_;  // Null until the link is known to be up.
};

}  // namespace flitlab::check
