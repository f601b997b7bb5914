#include "mgmt/event_logs.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace flitlab::mgmt {
namespace {

constexpr Field kInterruptMode{"Interrupt Mode", 0, 2};
constexpr unsigned kByMsi = 0b01;
constexpr unsigned kByFirmware = 0b10;

}  // namespace

EventLogs::EventLogs(Cci& cci, unsigned kind, const Timestamp& timestamp, Notifier& notifier,
                     Features& features)
    : timestamp_{timestamp}, notifier_{notifier} {
  cci.serve<cci::Severity>(cci::kGetEventRecords, std::bind_front(&EventLogs::get, this));
  cci.serve<cci::ClearEventRecords>(cci::kClearEventRecords, std::bind_front(&EventLogs::clear, this));
  features.add({.id = kDepthFeature,
                .initial = wire::pack(kDefaultDepth),
                .effects = cci::effect::kPolicy,
                .apply = std::bind_front(&EventLogs::set_depth, this)});
  if ((kind & cci::kGetInterruptPolicy.offered_by) == 0) return;
  cci.serve(cci::kGetInterruptPolicy, [this](auto, const Origin&) { return wire::pack(interrupts_); });
  cci.serve<cci::InterruptPolicy>(cci::kSetInterruptPolicy,
                                  std::bind_front(&EventLogs::set_interrupts, this));
}

void EventLogs::add(cci::Severity severity, const wire::Uuid& type, const Bytes& data) {
  ensure(data.size() <= cci::EventRecord::kDataBytes, "an event's data fits its record");
  Log& log = logs_.at(raw(severity));
  cci::EventRecords& content = log.content;
  if (content.records.size() >= depth_) {
    content.flags = cci::EventRecords::kOverflow;
    content.last_overflow = timestamp_.now();
    if (content.overflows == 0) content.first_overflow = content.last_overflow;
    if (content.overflows != std::numeric_limits<std::uint16_t>::max()) ++content.overflows;
    return;
  }
  if (++log.last_handle == 0) log.last_handle = 1;
  cci::EventRecord record{
      .type = type, .flags = {raw(severity)}, .handle = log.last_handle, .timestamp = timestamp_.now()};
  std::ranges::copy(data, record.data.begin());
  content.records.push_back(record);
  if (content.records.size() > 1) return;
  notifier_.raise(static_cast<std::uint16_t>(1U << raw(severity)));
  if (signal_ && kInterruptMode.get(interrupts_[raw(severity)]) == kByMsi) signal_();
}

unsigned EventLogs::status() const {
  unsigned bits = 0;
  for (unsigned i = 0; i < logs_.size(); ++i) bits |= logs_[i].content.records.empty() ? 0U : 1U << i;
  return bits;
}

void EventLogs::erase() {
  for (Log& log : logs_) log.content = {};
}

Verdict EventLogs::check(cci::Severity log) const {
  if (raw(log) < logs_.size()) return {};
  return refuse(Code::kInvalidInput, "the event logs are 0 to {}, not {}", logs_.size() - 1, raw(log));
}

Outcome EventLogs::get(cci::Severity log, const Origin& origin) const {
  if (const Verdict known = check(log); !known) return outcome_of(known);
  cci::EventRecords output = logs_[raw(log)].content;
  const std::size_t fit =
      (origin.room - std::min(origin.room, cci::EventRecords::kHeaderBytes)) / cci::EventRecord::kBytes;
  if (output.records.size() > fit) {
    output.records.resize(fit);
    output.flags |= cci::EventRecords::kMore;
  }
  return wire::pack(std::move(output));
}

Outcome EventLogs::clear(const cci::ClearEventRecords& input, const Origin& /*origin*/) {
  if (const Verdict known = check(input.log); !known) return outcome_of(known);
  cci::EventRecords& content = logs_[raw(input.log)].content;
  if ((input.flags & 1U) != 0) {
    if (!input.handles.empty()) return refuse(Code::kInvalidInput, "Clear All Events takes no handles");
    if (content.overflows == 0)
      return refuse(Code::kInvalidInput, "Clear All Events is only for a log that has overflowed");
    content = {};
    return Bytes{};
  }

  const auto [handle, record] =
      std::ranges::mismatch(input.handles, content.records, {}, {}, &cci::EventRecord::handle);
  if (handle != input.handles.end()) {
    return record == content.records.end()
               ? refuse(Code::kInvalidHandle, "the log has no record left for handle {}", *handle)
               : refuse(Code::kInvalidHandle,
                        "records are cleared oldest first, and the next has handle {}, not {}",
                        record->handle, *handle);
  }
  if (!input.handles.empty()) content = {.records = {record, content.records.end()}};
  return Bytes{};
}

Outcome EventLogs::set_interrupts(const cci::InterruptPolicy& policy, const Origin& /*origin*/) {
  cci::InterruptPolicy taken{};
  for (std::size_t log = 0; log < logs_.size(); ++log) {
    const std::uint64_t mode = kInterruptMode.get(policy[log]);
    if (mode > kByFirmware)
      return refuse(Code::kInvalidInput, "the interrupt mode of log {} is reserved", log);
    // The number of an MSI is the device's to choose.
    taken[log] = static_cast<std::uint8_t>(mode == kByFirmware ? (policy[log] & 0xF0U) | mode : mode);
  }
  interrupts_ = taken;
  return Bytes{};
}

Verdict EventLogs::set_depth(const Bytes& data) {
  const auto depth = load<std::uint16_t>(data);
  if (depth == 0 || depth > kMaxDepth)
    return refuse(Code::kInvalidInput, "an event log holds 1 to {} records, not {}", kMaxDepth, depth);
  depth_ = depth;
  return {};
}

}  // namespace flitlab::mgmt
