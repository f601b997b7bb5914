// What a port tells of itself, in registers and in words.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/rules/cachemem.h"
#include "link/port.h"

namespace flitlab::link {
namespace {

using regs::PortRegister;
using wire::VlsmId;

constexpr Field kDataLinkLayerLinkActive{"Data Link Layer Link Active", 16 + 13, 1};

/// Active, or asleep by agreement.
bool is_up(const arbmux::ArbMux& arbmux) {
  return std::ranges::all_of(arbmux::kLayers, [&](VlsmId layer) {
    const arbmux::State state = arbmux.vlsm(layer).state();
    return !arbmux.has(layer) || (state >= arbmux::State::kActive && state <= arbmux::State::kL2);
  });
}

}  // namespace

std::uint32_t Port::read(PortRegister which) const {
  if (arbmux::Registers::holds(which)) return driver_.registers().read(which);
  return with_layers([&](const auto& layers) {
    if (cachemem::Registers::holds(which)) return cachemem_registers_.read(which, status_of(layers.cachemem));
    const bool reports_active = which == PortRegister::kLinkControlStatus && way_ == Direction::kDown;
    return phy_.read(which) | kDataLinkLayerLinkActive.of(reports_active && layers.io.active() ? 1 : 0);
  });
}

void Port::write(PortRegister which, std::uint32_t value, std::uint32_t mask) {
  if (cachemem::Registers::holds(which)) {
    cachemem_registers_.write(which, value, mask);
    with_layers([this](auto& layers) { layers.cachemem.set_stalls(cachemem_registers_.stalls()); });
    wake();
  } else if (arbmux::Registers::holds(which)) {
    driver_.registers().write(which, value, mask);
  } else {
    phy_.write(which, value, mask);
  }
}

[[gnu::noinline]] void Port::violation(const Rule& rule, std::string_view detail) const {
  events_.violations.emit([&] { return events::Violation{now(), id_, &rule, std::string{detail}}; });
}

void Port::refuse(const wire::Message& message) {
  violation(rules::kUnsupportedMessage, fmt::format("{} {}", name(message.channel), opcode_name(message)));
  release(message.channel);
}

void Port::refuse_ld(std::optional<std::size_t> ld) const {
  violation(rules::kLdId, ld ? fmt::format("LD-ID {} came", *ld) : "a TLP came without the prefix");
}

bool Port::settled() const {
  if (external_ == External::kAll) return true;
  if (!phy_.settled()) return false;
  // Until our own link layers have started, only the partner can tell when to give up.
  if (external_ == External::kAbovePhy || (external_ == External::kArbMux && !io_started_)) return true;
  if (!outcome_ || layers68_.cachemem.local_retry().state() == cachemem::LocalRetry::State::kAbort)
    return true;
  const arbmux::ArbMux* arbmux = driver_.arbmux();
  if (arbmux != nullptr && !is_up(*arbmux)) return arbmux->gave_up();
  return !carries_traffic() || with_layers([this](const auto& layers) {
    return layers.io.active() && (layers.cachemem.initialized() || !(outcome_->cache || outcome_->mem));
  });
}

bool Port::up() const {
  if (external_ == External::kAll) return observed_.has_value();
  return outcome_ && (phy_.in_l0() || asleep_) && failure().empty();
}

std::string Port::failure() const {
  const arbmux::ArbMux* arbmux = driver_.arbmux();
  if (arbmux == nullptr || !outcome_ || external_ == External::kAbovePhy) return {};
  const cachemem::LocalRetry& retry = layers68_.cachemem.local_retry();
  if (retry.state() == cachemem::LocalRetry::State::kAbort) {
    return fmt::format(
        "gave up on CXL.cachemem (RETRY_ABORT): {} retrainings, each with {} retries, brought no good flit",
        retry.num_phy_reinit(), retry.num_retry());
  }
  if (is_up(*arbmux) && !arbmux->gave_up()) return {};
  return fmt::format("has its CXL.io vLSM in {} and its CXL.cachemem vLSM in {}{}",
                     name(arbmux->vlsm(VlsmId::kIo).state()), name(arbmux->vlsm(VlsmId::kCacheMem).state()),
                     arbmux->gave_up() ? ", and its watchdog gave up waiting for the partner's ALMPs" : "");
}

std::vector<std::string> Port::waiting_for() const {
  return with_layers([this](const auto& layers) {
    std::vector<std::string> waits;
    if (std::string io = layers.io.waiting_for(); !io.empty()) waits.push_back("CXL.io waits for " + io);
    for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
      const std::size_t queued = layers.cachemem.packer().queued(type);
      if (queued == 0) continue;
      const std::string_view closed = outcome_ ? "its vLSM to be Active" : "the link to come up";
      waits.push_back(fmt::format("its {} queue ({} messages) waits for {}",
                                  name(wire::channel_of(way_, type)), queued,
                                  cachemem_open_ ? layers.cachemem.waiting_for(type) : closed));
    }
    return waits;
  });
}

events::PortLevels Port::levels() const {
  using enum events::PortLevels::Hold;
  const bool full = layers256_ ? phy_.retry_buffer_full() : !layers68_.cachemem.has_room_for_messages();
  const auto hold = [](bool open, bool no_room) {
    return !open ? kInactive : no_room ? kRetryBuffer : kNone;
  };
  events::PortLevels levels{.at = now(),
                            .port = id_,
                            .lanes = outcome_ ? phy_.active_width() : 0,
                            .messages_hold = hold(cachemem_open_, full),
                            .tlps_hold = hold(io_open_, layers256_ && full)};
  with_layers([&](const auto& layers) {
    for (std::size_t type = 0; type < wire::kCreditClasses; ++type)
      levels.messages[type] = {layers.cachemem.packer().queued(type), layers.cachemem.packer().credits(type)};
    const io::TransmitQueue& queue = layers.io.queue();
    for (const wire::FcType type : wire::kFcTypes) {
      const io::CreditPool& credits = queue.credits(type);
      levels.tlps[raw(type)] =
          io_active_
              ? events::PortLevels::Tlps{queue.size(type), credits.headers().left(), credits.data().left()}
              : events::PortLevels::Tlps{queue.size(type), 0, 0};
    }
    levels.tlps_starved = queue.starved() != nullptr;
  });
  return levels;
}

Port::Counters Port::counters() const {
  const auto& [io, cachemem] = layers68_;
  const phy::Counters flit_mode = phy_.counters();
  return {
      .crc_errors = earlier_.crc_errors + cachemem.counters().crc_errors + io.counters().crc_errors +
                    flit_mode.uncorrectable,
      .replays = earlier_.replays + cachemem.counters().replays + io.counters().replays + flit_mode.replays};
}

}  // namespace flitlab::link
