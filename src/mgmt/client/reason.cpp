// The wire carries only a return code. Our components keep the words in their Vendor Debug Log.

#include <fmt/core.h>

#include <algorithm>

#include "mgmt/client/operations.h"
#include "wire/cci/generic.h"

namespace flitlab::mgmt::client {
namespace {

/// All that ours keep. Another vendor's log may be far longer.
constexpr std::uint32_t kDebugLogTail = 1024;
/// Fits the lowest response limit, 256 bytes, through two tunnels.
constexpr std::uint32_t kDebugLogPage = 192;

/// Empty if it cannot be read.
Task<std::string> read_debug_log(Session* session, Address of) {
  const auto supported = co_await session->ask<cci::SupportedLogs>(of, cci::kGetSupportedLogs);
  std::string text;
  if (!supported) co_return text;
  const auto log = std::ranges::find(supported->logs, cci::kVendorDebugLog, &cci::SupportedLog::id);
  const std::uint32_t size = log == supported->logs.end() ? 0 : log->size;
  for (std::uint32_t at = size - std::min(size, kDebugLogTail); at < size;) {
    const cci::GetLog asked{cci::kVendorDebugLog, at, std::min(size - at, kDebugLogPage)};
    const Bytes input = wire::pack(asked);
    const Result<Bytes> part = co_await session->call(of, cci::kGetLog.opcode, input);
    if (!part || part->size() != asked.length) co_return std::string{};
    text.append(part->begin(), part->end());
    at += asked.length;
  }
  co_return text;
}

}  // namespace

Task<std::optional<std::string>> find_reason(Session* session, Failure refusal) {
  std::string log = co_await read_debug_log(session, refusal.by);
  log.insert(log.begin(), '\n');
  const std::string head = fmt::format("\n{}: {}: ", cci::describe(refusal.opcode), cci::name(refusal.code));
  const std::size_t line = log.rfind(head);
  if (line == std::string::npos) co_return std::nullopt;
  const std::size_t begin = line + head.size();
  const std::size_t end = log.find('\n', begin);
  if (end == std::string::npos || end == begin) co_return std::nullopt;
  co_return log.substr(begin, end - begin);
}

}  // namespace flitlab::mgmt::client
