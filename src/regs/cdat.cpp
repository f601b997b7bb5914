#include "regs/cdat.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "regs/pci.h"
#include "wire/layout.h"

namespace flitlab::regs::cdat {
namespace {

using wire::Reserved;

enum class Type : std::uint8_t { kDsmas = 0, kDslbis = 1, kSslbis = 5 };
/// As in ACPI's HMAT, where a latency is in picoseconds and a bandwidth in MB/s.
enum class DataType : std::uint8_t { kAccessLatency = 0, kAccessBandwidth = 3 };

struct Figure {
  DataType type;
  std::uint64_t base_unit;
  std::uint16_t entry;
};

/// An entry of 0 or FFFFh would say that there is no figure.
Figure scaled(DataType type, double value) {
  constexpr double kGreatest = 0xFFFE;
  std::uint64_t unit = 1;
  while (value / static_cast<double>(unit) > kGreatest) unit *= 10;
  return {type, unit,
          static_cast<std::uint16_t>(std::max(1.0, std::round(value / static_cast<double>(unit))))};
}

std::array<Figure, 2> figures(Performance performance) {
  const std::chrono::duration<double, std::pico> latency = performance.latency;
  return {scaled(DataType::kAccessLatency, latency.count()),
          scaled(DataType::kAccessBandwidth, performance.bandwidth / 1e6)};
}

/// Each of ours has 24 bytes.
Bytes structure(Type type, auto... fields) {
  wire::PayloadWriter writer;
  writer(type, Reserved{1}, std::uint16_t{24}, fields...);
  return writer.take();
}

}  // namespace

double link_bandwidth(std::uint32_t link_capabilities) {
  const std::uint64_t speed = pci::kMaxLinkSpeed.get(link_capabilities);
  const double gigatransfers = std::ldexp(speed < 3 ? 1.25 : 1.0, static_cast<int>(speed));
  return gigatransfers * 1e9 / 8 * static_cast<double>(pci::kMaxLinkWidth.get(link_capabilities));
}

Structures of_memory(std::uint64_t volatile_bytes, std::uint64_t persistent_bytes, Performance performance) {
  constexpr std::uint8_t kNonVolatile = 1U << 2U;
  Structures all;
  std::uint8_t handle = 0;
  const auto add = [&](std::uint64_t base, std::uint64_t length, std::uint8_t flags) {
    if (length == 0) return;
    all.push_back(structure(Type::kDsmas, handle, flags, Reserved{2}, base, length));
    for (const auto [type, unit, entry] : figures(performance))
      all.push_back(
          structure(Type::kDslbis, handle, Reserved{1}, type, Reserved{1}, unit, entry, Reserved{6}));
    ++handle;
  };
  add(0, volatile_bytes, 0);
  add(volatile_bytes, persistent_bytes, kNonVolatile);
  return all;
}

Structures of_switch(Performance performance) {
  constexpr std::uint16_t kUpstreamPort = 0x0100;
  constexpr std::uint16_t kAnyPort = 0xFFFF;
  Structures all;
  for (const auto [type, unit, entry] : figures(performance))
    all.push_back(
        structure(Type::kSslbis, type, Reserved{3}, unit, kUpstreamPort, kAnyPort, entry, Reserved{2}));
  return all;
}

Bytes header(const Structures& structures, std::uint32_t sequence) {
  constexpr std::uint8_t kRevision = 1;
  constexpr std::size_t kChecksum = 5;
  std::size_t length = 16;
  unsigned sum = 0;
  for (const Bytes& one : structures) {
    length += one.size();
    sum = std::accumulate(one.begin(), one.end(), sum);
  }
  wire::PayloadWriter writer;
  writer(static_cast<std::uint32_t>(length), kRevision, Reserved{7}, sequence);
  Bytes bytes = writer.take();
  bytes[kChecksum] = static_cast<std::uint8_t>(-std::accumulate(bytes.begin(), bytes.end(), sum));
  return bytes;
}

}  // namespace flitlab::regs::cdat
