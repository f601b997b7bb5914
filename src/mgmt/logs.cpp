#include "mgmt/logs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

namespace flitlab::mgmt {
namespace {

// Table 8-90.
constexpr std::uint32_t kCanClear = 1;
constexpr std::uint32_t kCanPopulate = 2;

struct LogKind {
  wire::Uuid id{};
  std::uint32_t capabilities = 0;
};
constexpr auto kLogKinds = std::to_array<LogKind>({{cci::kCommandEffectsLog, 0},
                                                   {cci::kVendorDebugLog, kCanClear},
                                                   {cci::kStateDumpLog, kCanClear | kCanPopulate}});

tl::unexpected<Refusal> no_such_log() { return refuse(Code::kInvalidLog, "no log has that identifier"); }

/// Those of a log which has all that are `needed`.
Outcome log_capabilities(const wire::Uuid& id, std::uint32_t needed) {
  const auto* const kind = std::ranges::find(kLogKinds, id, &LogKind::id);
  if (kind == kLogKinds.end()) return no_such_log();
  if ((kind->capabilities & needed) != needed)
    return refuse(Code::kInvalidInput, "that log does not allow it");
  return wire::pack(kind->capabilities);
}

/// Each interface lists the commands that may come through it.
Bytes command_effects(const Cci& cci, unsigned interface) {
  std::vector<std::uint32_t> entries;
  for (const cci::Command& command : cci::commands()) {
    if (cci.offers(command, interface)) entries.push_back(command.opcode | command.effects << 16U);
  }
  return wire::pack(std::move(entries));
}

}  // namespace

Logs::Logs(Cci& cci, const Timestamp& timestamp) : cci_{cci}, timestamp_{timestamp} {
  cci.serve(cci::kGetSupportedLogs,
            [this](auto, const Origin& origin) { return wire::pack(cci::SupportedLogs{supported(origin)}); });
  cci.serve<cci::GetLog>(cci::kGetLog, std::bind_front(&Logs::get, this));
  cci.serve<wire::Uuid>(cci::kGetLogCapabilities,
                        [](const wire::Uuid& id, const Origin&) { return log_capabilities(id, 0); });
  cci.serve<wire::Uuid>(cci::kClearLog, std::bind_front(&Logs::clear, this));
  cci.serve<wire::Uuid>(cci::kPopulateLog, std::bind_front(&Logs::populate, this));
  cci.serve<cci::GetLogSubList>(cci::kGetLogSubList, std::bind_front(&Logs::sub_list, this));
}

std::optional<Bytes> Logs::content(const wire::Uuid& id, const Origin& origin) const {
  if (id == cci::kCommandEffectsLog) return command_effects(cci_, origin.interface);
  if (id == cci::kVendorDebugLog) return wire::pack(cci_.transcript());
  if (id == cci::kStateDumpLog) return wire::pack(dump_);
  return std::nullopt;
}

std::vector<cci::SupportedLog> Logs::supported(const Origin& origin) const {
  std::vector<cci::SupportedLog> logs;
  logs.reserve(kLogKinds.size());
  for (const LogKind& kind : kLogKinds)
    logs.push_back({kind.id, static_cast<std::uint32_t>(content(kind.id, origin)->size())});
  return logs;
}

Outcome Logs::sub_list(cci::GetLogSubList input, const Origin& origin) const {
  if (input.most == 0) return refuse(Code::kInvalidInput, "at least one entry must be asked for");
  const std::vector<cci::SupportedLog> all = supported(origin);
  cci::LogSubList output{.total = static_cast<std::uint16_t>(all.size()), .first = input.first};
  for (std::size_t i = input.first; i < all.size() && output.logs.size() < input.most; ++i)
    output.logs.push_back(all[i]);
  return wire::pack(std::move(output));
}

Outcome Logs::get(const cci::GetLog& input, const Origin& origin) {
  const std::optional<Bytes> log = content(input.id, origin);
  if (!log) return no_such_log();
  const bool is_dump = input.id == cci::kStateDumpLog;
  if (is_dump && input.offset != 0 && fetch_ != Fetch::kBegun)
    return refuse(fetch_ == Fetch::kNone ? Code::kInvalidInput : Code::kInterrupted,
                  "this state dump must first be read from offset 0");
  if (std::uint64_t{input.offset} + input.length > log->size())
    return refuse(Code::kInvalidInput, "{} bytes from offset {} go beyond the log's {}", input.length,
                  input.offset, log->size());
  if (is_dump) fetch_ = Fetch::kBegun;
  const auto part = std::span{*log}.subspan(input.offset, input.length);
  return Bytes{part.begin(), part.end()};
}

Outcome Logs::clear(const wire::Uuid& id, const Origin& /*origin*/) {
  if (Outcome able = log_capabilities(id, kCanClear); !able) return able;
  id == cci::kStateDumpLog ? replace_dump({}) : cci_.clear_transcript();
  return Bytes{};
}

Outcome Logs::populate(const wire::Uuid& id, const Origin& /*origin*/) {
  if (Outcome able = log_capabilities(id, kCanPopulate); !able) return able;
  const Context& context = cci_.context();
  replace_dump({timestamp_.now(),
                wire::pack(fmt::format("name: {}\ntime: {}\ncommands: {}\nrefusals: {}\n", context.name,
                                       to_string(context.scheduler.now().time_since_epoch()), cci_.commands(),
                                       cci_.refusals()))});
  return Bytes{};
}

void Logs::replace_dump(cci::StateDump dump) {
  dump_ = std::move(dump);
  if (fetch_ == Fetch::kBegun) fetch_ = Fetch::kInterrupted;
}

}  // namespace flitlab::mgmt
