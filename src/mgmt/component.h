#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "mgmt/cci.h"
#include "mgmt/event_logs.h"
#include "mgmt/features.h"
#include "mgmt/firmware.h"
#include "mgmt/logs.h"
#include "mgmt/notifier.h"
#include "mgmt/timestamp.h"

namespace flitlab::mgmt {

/// A command interface with the commands that every component has. Its owner adds its own.
class Component {
 public:
  /// `kind` is one of cci::by.
  Component(Context context, const Config& config, unsigned kind, const cci::Identity& identity);

  [[nodiscard]] Cci& cci() { return cci_; }
  [[nodiscard]] const Cci& cci() const { return cci_; }
  [[nodiscard]] const cci::Identity& identity() const { return identity_; }
  [[nodiscard]] Notifier& notifier() { return notifier_; }

  /// `data` is what follows the common part of the record.
  void log_event(cci::Severity severity, const wire::Uuid& type, const Bytes& data) {
    events_.add(severity, type, data);
  }
  /// A bit for each event log that is not empty, as in the Event Status register.
  [[nodiscard]] unsigned event_status() const { return events_.status(); }
  void on_event_interrupt(std::function<void()> signal) { events_.on_interrupt(std::move(signal)); }
  /// Empties every event log, as Sanitize does.
  void erase_events() { events_.erase(); }
  /// In nanoseconds since 1970. 0 until it has been set.
  [[nodiscard]] std::uint64_t timestamp() const { return timestamp_.now(); }
  /// The records that each event log holds.
  [[nodiscard]] std::uint16_t event_log_size() const { return events_.depth(); }
  /// Of the active slot, in at most 16 characters.
  [[nodiscard]] const std::string& firmware_revision() const { return firmware_.revision(); }
  void add_feature(Feature feature) { features_.add(std::move(feature)); }
  /// A conventional reset.
  void reset();

 private:
  void serve_status();

  Cci cci_;
  cci::Identity identity_;
  Timestamp timestamp_{cci_};
  Notifier notifier_{cci_};
  Features features_{cci_};
  Firmware firmware_{cci_};
  Logs logs_{cci_, timestamp_};
  EventLogs events_;
};

}  // namespace flitlab::mgmt
