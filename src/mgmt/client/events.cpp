// Reads a switch's event logs (CXL 3.1 §8.2.9.2), and tells the FM API's records in words (§7.6.8).

#include <fmt/core.h>

#include "base/ids.h"
#include "mgmt/client/operations.h"
#include "mgmt/client/values.h"
#include "wire/cci/generic.h"

namespace flitlab::mgmt::client {
namespace {

constexpr unsigned kLogs = 4;
/// So that a log which fills as fast as it is cleared comes to an end.
constexpr std::size_t kMostEvents = 4096;

std::string text_of(const Value& value) { return std::get<std::string>(value); }

/// The kind of event, and what it says.
using Told = std::pair<Value, std::string>;

Told tell(const cci::PhysicalSwitchEvent& event) {
  const Row port = row_of(event.state);
  return {word(raw(event.type), {"link_state_change", "slot_status_update"}),
          fmt::format("port {}: {}, x{}, device {}, Slot Status {:04X}h", event.port,
                      text_of(std::ranges::find(port, "ltssm", &Cell::name)->value), event.state.width,
                      text_of(std::ranges::find(port, "device", &Cell::name)->value), event.slot_status)};
}

Told tell(const cci::VcsEvent& event) {
  using enum cci::VppbInfo::Status;
  const cci::VppbInfo& binding = event.binding;
  std::string text =
      fmt::format("VCS {}, vPPB {}: {}", event.vcs, event.vppb, text_of(row_of(binding)[0].value));
  if (binding.status == kPort || binding.status == kLd) text += fmt::format(" to port {}", binding.port);
  if (binding.status == kLd) text += fmt::format(", LD {}", binding.ld);
  if (event.type != cci::VcsEvent::Type::kBindingChange)
    text +=
        fmt::format(", Link Control {:04X}h, Slot Control {:04X}h", event.link_control, event.slot_control);
  return {word(raw(event.type),
               {"binding_change", "secondary_bus_reset", "link_control_update", "slot_control_update"}),
          text};
}

Told tell(const cci::MldPortEvent& event) {
  return {word(raw(event.type), {"mld_correctable_error", "mld_non_fatal_error", "mld_fatal_error"}),
          fmt::format("port {}: message {}", event.port, hex_digits(event.message))};
}

template <typename Event>
std::optional<Told> tell_as(const cci::EventRecord& record) {
  if (record.type != Event::kUuid) return std::nullopt;
  return tell(wire::unpack<Event>(record.data).value());
}

Row event_row(unsigned log, const cci::EventRecord& record) {
  std::optional<Told> told = tell_as<cci::PhysicalSwitchEvent>(record);
  if (!told) told = tell_as<cci::VcsEvent>(record);
  if (!told) told = tell_as<cci::MldPortEvent>(record);
  if (!told) told = Told{hex_digits(record.type), hex_digits(record.data)};
  return {{"log", word(log, {"informational", "warning", "failure", "fatal"})},
          {"handle", number(record.handle)},
          {"timestamp", record.timestamp},
          {"event", told->first},
          {"detail", told->second}};
}

struct Reading {
  std::vector<Row> rows;
  std::uint64_t overflows = 0;
  bool more = false;
};

/// A log gives its oldest records, so the rest can be had only by clearing those.
Task<Result<>> read_log(Session* session, Address to, unsigned log, bool clear, Reading* reading) {
  const auto severity = static_cast<cci::Severity>(log);
  std::uint64_t overflows = 0;
  bool more = true;
  for (bool first = true; more && (first || reading->rows.size() < kMostEvents); first = false) {
    const auto got = co_await session->ask<cci::EventRecords>(to, cci::kGetEventRecords, severity);
    if (!got) co_return tl::unexpected{got.error()};
    if ((got->flags & cci::EventRecords::kOverflow) != 0)
      overflows = std::max<std::uint64_t>(overflows, got->overflows);
    more = (got->flags & cci::EventRecords::kMore) != 0;
    cci::ClearEventRecords read{.log = severity};
    for (const cci::EventRecord& record : got->records) {
      reading->rows.push_back(event_row(log, record));
      read.handles.push_back(record.handle);
    }
    if (!clear || read.handles.empty()) break;
    const auto cleared = co_await session->ask<wire::NoPayload>(to, cci::kClearEventRecords, read);
    if (!cleared) co_return tl::unexpected{cleared.error()};
  }
  reading->overflows += overflows;
  reading->more |= more;
  co_return Result<>{};
}

Answer events_answer(Reading reading) {
  return {.fields = {{"overflows", reading.overflows}, {"more", reading.more}},
          .list = "events",
          .rows = std::move(reading.rows)};
}

}  // namespace

Task<Result<Answer>> run(Session* session, Address to, op::GetEvents operation) {
  Reading reading;
  for (unsigned log = 0; log < kLogs; ++log) {
    const Result<> done = co_await read_log(session, to, log, operation.clear, &reading);
    if (!done) co_return tl::unexpected{done.error()};
  }
  co_return events_answer(std::move(reading));
}

}  // namespace flitlab::mgmt::client
