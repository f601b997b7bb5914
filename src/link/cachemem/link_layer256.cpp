#include "link/cachemem/link_layer256.h"

#include <algorithm>

#include "base/rules/cachemem.h"

namespace flitlab::cachemem {
namespace {

CreditReturn256::Buffers all_buffers(const Credits& buffers, unsigned back_invalidate) {
  CreditReturn256::Buffers all{};
  std::ranges::copy(buffers, all.begin());
  all[wire::kBackInvalidate] = back_invalidate;
  return all;
}

}  // namespace

LinkLayer256::LinkLayer256(Direction way, wire::Layout256 layout, const Settings& settings,
                           unsigned back_invalidate_buffers)
    : way_{way},
      layout_{layout},
      flush_time_{settings.flush_clocks * kLinkLayerClock},
      packer_{way, layout, settings.multi_data_header},
      unpacker_{opposite(way), layout},
      credit_return_{opposite(way), all_buffers(settings.buffers, back_invalidate_buffers)} {}

// Transmitting.

void LinkLayer256::send_late_poison(unsigned offset) {
  ensure(offset < 8, "late poison reaches 7 messages ahead");
  controls_.push({wire::Control256::Kind::kPoison, static_cast<std::uint16_t>(offset)});
}

LinkLayer256::Sent LinkLayer256::poll_flit(Instant now, wire::Flit256& flit) {
  if (!has_flit(now)) [[unlikely]] {
    flit = packer_.blank();
    wire::crd::set(flit, layout_, wire::crd::kEmpty);
    ++counters_.empty_flits;
    return {.empty = true};
  }
  if (!init_sent_) [[unlikely]] {
    init_sent_ = true;
    write_control({.kind = wire::Control256::Kind::kInitParam}, flit);
    return {};
  }
  if (std::exchange(stop_next_flit_, false)) [[unlikely]] {
    write_protocol(now, flit);
    stopped_ = flit;
    spoil_control_ = true;
    return {.spoilt = true, .withdrawn = true};
  }
  if (!controls_.empty()) [[unlikely]] {
    write_control(controls_.front(), flit);
    controls_.pop();
    return {.spoilt = std::exchange(spoil_control_, false)};
  }
  if (stopped_) [[unlikely]] {
    flit = *std::exchange(stopped_, std::nullopt);
    return {};
  }
  write_protocol(now, flit);
  return {};
}

void LinkLayer256::write_protocol(Instant now, wire::Flit256& flit) {
  ++(packer_.has_flit() ? counters_.protocol_flits : counters_.credit_flits);
  packer_.pack(flit);
  if (stalls_.credits || !credit_return_.any_owed()) return;
  wire::crd::set(flit, layout_, credit_return_.take_field());
  // Once forced, credits keep going while a flit can return several of a class (§4.3.7).
  if (!credit_return_.any_owed()) {
    flush_at_ = kNever;
  } else if (now < flush_at_ || credit_return_.most_owed() < wire::crd::kCounts[1]) {
    flush_at_ = now + flush_time_;
  }
}

void LinkLayer256::write_control(const wire::Control256& control, wire::Flit256& flit) {
  flit = {};
  store_slot(flit, wire::flit_bytes(layout_).slots[0], encode(control));
  ++counters_.control_flits;
}

std::string_view LinkLayer256::waiting_for(std::size_t type) const {
  if (!initialized()) return "link layer initialization";
  return packer_.credits(type) == 0 ? "credits" : "its turn on the link";
}

// Receiving.

[[gnu::always_inline]] inline void LinkLayer256::handle_credits(Direction way, std::uint16_t field) {
  const auto& parts = wire::crd::kParts[raw(way)];
  if (wire::crd::says_empty(field)) [[unlikely]] {
    check(!flit_has_content_ && parts[1].bits.get(field) == 0 && parts[2].bits.get(field) == 0,
          rules::kEmptyFlit);
    return;
  }
#pragma GCC unroll 3
  for (const wire::crd::Part& part : parts) {
    const auto code = static_cast<unsigned>(part.bits.get(field));
    if (code == 0) continue;
    const unsigned step = code % wire::crd::kMem - wire::crd::kFirstCode[raw(way)];
    const bool defined = step < wire::crd::kCounts.size();
    if (defined)
      packer_.add_credits(code >= wire::crd::kMem ? part.mem : part.cache, wire::crd::kCounts[step]);
    check(defined, rules::kCreditCode);
    check(init_received_, rules::kInitFirst256);
  }
}

void LinkLayer256::handle_flit(const wire::Flit256& flit, wire::Part256 part, Instant now) {
  const wire::Unpacker256::Found found = unpacker_.unpack(flit, part);
  if (found.broken) violation_ = found.broken;
  check(credit_return_.spend(unpacker_.ended()), rules::kCreditOverrun);
  check(init_received_ || !found.protocol, rules::kInitFirst256);
  if (found.control) [[unlikely]] {
    handle_control(*found.control, now);
  }
  flit_has_content_ =
      found.protocol || found.control || (part == wire::Part256::kOddHalf && flit_has_content_);
  if (part == wire::Part256::kEvenHalf) return;
  const std::uint16_t field = wire::crd::of(flit, layout_);
  way_ == Direction::kDown ? handle_credits(Direction::kDown, field) : handle_credits(Direction::kUp, field);
}

void LinkLayer256::handle_control(const wire::Control256& control, Instant now) {
  check(init_received_ != (control.kind == wire::Control256::Kind::kInitParam), rules::kInitFirst256);
  if (control.kind == wire::Control256::Kind::kViral) {
    viral_ = viral_.value_or(0) | control.payload;
  } else if (control.kind != wire::Control256::Kind::kInitParam) {
    check(control.kind == wire::Control256::Kind::kPoison, rules::kControlType256);
  } else if (!std::exchange(init_received_, true) && credit_return_.any_owed()) {
    flush_at_ = now;  // All credits go at once (§4.3.6.1).
  }
}

}  // namespace flitlab::cachemem
