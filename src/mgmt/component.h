#pragma once

#include <cstdint>

#include "mgmt/cci.h"

namespace flitlab::mgmt {

/// A command interface with the commands that every component has. Its owner adds its own.
class Component {
 public:
  /// `kind` is one of cci::by.
  Component(Context context, const Config& config, unsigned kind, const cci::Identity& identity);

  [[nodiscard]] Cci& cci() { return cci_; }
  [[nodiscard]] const Cci& cci() const { return cci_; }
  [[nodiscard]] const cci::Identity& identity() const { return identity_; }

  /// `data` is what follows the common part of the record.
  void log_event(cci::Severity severity, const wire::Uuid& type, const Bytes& data);
  /// A bit for each event log that is not empty, as in the Event Status register.
  [[nodiscard]] unsigned event_status() const;
  /// In nanoseconds since 1970. 0 until it has been set.
  [[nodiscard]] std::uint64_t timestamp() const;
  /// A conventional reset.
  void reset();

 private:
  Cci cci_;
  cci::Identity identity_;
};

}  // namespace flitlab::mgmt
