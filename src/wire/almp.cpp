#include "wire/almp.h"

#include <fmt/core.h>

#include <bit>
#include <span>

#include "base/bytes.h"
#include "base/field.h"
#include "base/ids.h"
#include "wire/almp_fields.h"

namespace flitlab::wire {
namespace {

using namespace almp_fields;

constexpr unsigned kNarrowestCode = 4;  // x1. Each code below it doubles the width.
constexpr unsigned kNakCode = 8;
constexpr std::size_t kCopies = 4;

/// Some states can only be asked for, and some only reported (Table 5-6).
constexpr bool suits(Almp::Kind kind, VlsmState state) {
  if (kind == Almp::Kind::kStatus) return state != VlsmState::kDapm;
  return state == VlsmState::kActive || is_pm(state);
}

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
    case VlsmState::kLinkReset: return "LinkReset";
    case VlsmState::kLinkDisable: return "LinkDisable";
    case VlsmState::kLinkError: return "LinkError";
  }
  return {};
}

std::string to_string(const Almp& almp) {
  return fmt::format("{} {}{{{}}}", name(almp.vlsm), almp.kind == Almp::Kind::kRequest ? "Request" : "Status",
                     name(almp.state));
}

std::uint32_t encode(const Almp& almp) {
  return kMessage.of(kVlsmMessage) | kState.of(raw(almp.state)) | kKind.of(raw(almp.kind)) |
         kVlsm.of(raw(almp.vlsm));
}

std::optional<Almp> decode_almp(std::uint32_t word) {
  const Almp almp{.vlsm = static_cast<VlsmId>(kVlsm.get(word)),
                  .kind = static_cast<Almp::Kind>(kKind.get(word)),
                  .state = static_cast<VlsmState>(kState.get(word))};
  if (kMessage.get(word) != kVlsmMessage || name(almp.vlsm).empty() || name(almp.state).empty())
    return std::nullopt;
  return suits(almp.kind, almp.state) ? std::optional{almp} : std::nullopt;
}

std::uint32_t encode(const L0pAlmp& almp) {
  const unsigned code = almp.width == L0pAlmp::kNak
                            ? kNakCode
                            : kNarrowestCode - static_cast<unsigned>(std::countr_zero(almp.width));
  return kMessage.of(kL0pMessage) | kPriority.of(almp.priority ? 1 : 0) | kKind.of(almp.request ? 1 : 0) |
         kVlsm.of(kL0pInstance) | kWidth.of(code);
}

std::optional<L0pAlmp> decode_l0p_almp(std::uint32_t word) {
  if (kMessage.get(word) != kL0pMessage || kVlsm.get(word) != kL0pInstance) return std::nullopt;
  L0pAlmp almp{.request = kKind.get(word) != 0, .priority = kPriority.get(word) != 0};
  const std::uint64_t code = kWidth.get(word);
  if (code <= kNarrowestCode) {
    almp.width = 1U << (kNarrowestCode - code);
  } else if (code != kNakCode || almp.request) {
    return std::nullopt;
  }
  return almp;
}

std::string describe_almp(std::uint32_t word) {
  if (const auto almp = decode_almp(word)) return to_string(*almp);
  const auto l0p = decode_l0p_almp(word);
  if (!l0p) return fmt::format("reserved ALMP {:08x}h", word);
  if (l0p->width == L0pAlmp::kNak) return "L0p NAK";
  if (!l0p->request) return fmt::format("L0p ACK{{x{}}}", l0p->width);
  return fmt::format("L0p {}Request{{x{}}}", l0p->priority ? "Priority " : "", l0p->width);
}

std::vector<std::uint32_t> all_almps() {
  std::vector<std::uint32_t> words{encode(L0pAlmp{})};
  for (unsigned width = 1; width <= 16; width *= 2) {
    words.push_back(encode(L0pAlmp{.width = width}));
    for (const bool priority : {false, true}) words.push_back(encode(L0pAlmp{true, priority, width}));
  }
  for (const VlsmId vlsm : {VlsmId::kIo, VlsmId::kCacheMem}) {
    for (const Almp::Kind kind : {Almp::Kind::kRequest, Almp::Kind::kStatus}) {
      for (unsigned code = 0; code <= kState.max(); ++code) {
        const std::uint32_t word = encode(Almp{vlsm, kind, static_cast<VlsmState>(code)});
        if (decode_almp(word)) words.push_back(word);
      }
    }
  }
  return words;
}

Flit68 almp_flit68(std::uint32_t word) {
  Flit68 flit;
  for (std::size_t copy = 0; copy < kCopies; ++copy)
    store(std::span{flit.payload}.subspan(copy * sizeof word), word);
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
