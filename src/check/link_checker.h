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

  [[nodiscard]] const Tally& tally() const { return findings_.tally(); }

 private:
  void handle_signal(const Record& record, const wire::Signal& signal);
  void handle_flit(const Record& record);
  void come_up(Mode mode);

  Options options_;
  Findings findings_;
  Training training_{findings_};
  Negotiation negotiation_{findings_};
  Mode mode_;
  std::unique_ptr<Layers> layers_;  // Null until the link is known to be up.
};

}  // namespace flitlab::check
