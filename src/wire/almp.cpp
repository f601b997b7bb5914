#include "wire/almp.h"

#include <fmt/core.h>

#include <span>

#include "base/bytes.h"
#include "base/field.h"
#include "base/ids.h"

namespace flitlab::wire {
namespace {

constexpr Field kMessage{"message", 8, 8};
constexpr Field kState{"state", 16, 4};
constexpr Field kKind{"kind", 23, 1};
constexpr Field kVlsm{"vlsm", 24, 4};

constexpr unsigned kVlsmMessage = 0x08;
constexpr std::size_t kCopies = 4;

}  // namespace

std::string_view name(VlsmId vlsm) {
  switch (vlsm) {
    case VlsmId::kIo: return "io";
    case VlsmId::kCacheMem: return "cachemem";
  }
  return {};
}

std::string_view name(VlsmState state) {
  switch (state) {
    case VlsmState::kReset: return "Reset";
    case VlsmState::kActive: return "Active";
    case VlsmState::kActivePmnak: return "Active.PMNAK";
    case VlsmState::kDapm: return "DAPM";
    case VlsmState::kL1_0: return "L1.0";
    case VlsmState::kL1_1: return "L1.1";
    case VlsmState::kL1_2: return "L1.2";
    case VlsmState::kL1_3: return "L1.3";
    case VlsmState::kL2: return "L2";
    case VlsmState::kRetrain: return "Retrain";
  }
  return {};
}

std::string to_string(const Almp& almp) {
  return fmt::format("{} {}{{{}}}", name(almp.vlsm), almp.kind == Almp::Kind::kRequest ? "Request" : "Status",
                     name(almp.state));
}

std::uint32_t encode(const Almp& almp) {
  return kMessage.of(kVlsmMessage) | kState.of(raw(almp.state)) | kKind.of(raw(almp.kind)) | kVlsm.of(raw(almp.vlsm));
}

std::optional<Almp> decode_almp(std::uint32_t word) {
  const Almp almp{.vlsm = static_cast<VlsmId>(kVlsm.get(word)),
                  .kind = static_cast<Almp::Kind>(kKind.get(word)),
                  .state = static_cast<VlsmState>(kState.get(word))};
  if (kMessage.get(word) != kVlsmMessage || name(almp.vlsm).empty() || name(almp.state).empty()) return std::nullopt;
  return almp;
}

Flit68 almp_flit68(std::uint32_t word) {
  Flit68 flit;
  for (std::size_t copy = 0; copy < kCopies; ++copy) store(std::span{flit.payload}.subspan(copy * sizeof word), word);
  return flit;
}

std::optional<std::uint32_t> almp_word(const Flit68& flit) {
  const auto word = load<std::uint32_t>(flit.payload);
  for (std::size_t copy = 1; copy < kCopies; ++copy) {
    if (load<std::uint32_t>(std::span{flit.payload}.subspan(copy * sizeof word)) != word) return std::nullopt;
  }
  return word;
}

}  // namespace flitlab::wire
