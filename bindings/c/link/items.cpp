#include "c/link/items.h"

#include <algorithm>
#include <bit>
#include <span>

#include "base/ids.h"

namespace flitlab::capi {
namespace {

using external::Item;
using wire::Signal;
using StreamUnit = wire::Framing::Unit;

constexpr std::array<std::uint32_t, 6> kMegatransfers{2500, 5000, 8000, 16000, 32000, 64000};  // By Rate.
constexpr std::uint32_t kSetBytes = sizeof(wire::OrderedSet);

static_assert(FLITLAB_IO == raw(wire::Protocol::kIo) && FLITLAB_ALMP == raw(wire::Protocol::kAlmp) &&
              FLITLAB_CACHEMEM == raw(wire::VlsmId::kCacheMem) &&
              FLITLAB_LINK_ERROR == raw(wire::VlsmState::kLinkError) &&
              FLITLAB_PHY_DISABLED == raw(external::PhyState::Kind::kDisabled) &&
              FLITLAB_BEACON == FLITLAB_ELECTRICAL_IDLE + raw(Signal::Kind::kBeacon));

constexpr std::uint32_t flag_if(bool holds, flitlab_item_flag flag) {
  return holds ? std::uint32_t{flag} : 0U;
}

// To the caller.

void append(PlainItem& plain, std::span<const std::uint8_t> bytes) {
  std::ranges::copy(bytes, std::span{plain.bytes}.subspan(plain.fields.size).begin());
  plain.fields.size += static_cast<std::uint32_t>(bytes.size());
}
void append(PlainItem& plain, const wire::Flit68& flit) {
  append(plain, flit.payload);
  append(plain, flit.crc);
}
void append(PlainItem& plain, const wire::Flit256& flit) { append(plain, flit.bytes); }

PlainItem plain_of(const Signal& signal) {
  PlainItem plain{{.kind = FLITLAB_ELECTRICAL_IDLE + std::uint32_t{raw(signal.kind)}, .lanes = signal.lanes}};
  if (signal.kind == Signal::Kind::kOrderedSets) {
    plain.fields.rate = kMegatransfers[raw(signal.rate)];
    for (unsigned lane = 0; signal.lanes >> lane != 0; ++lane)
      append(plain, wire::has_lane(signal.lanes, lane) ? signal.sets[lane] : wire::OrderedSet{});
  } else if (signal.kind == Signal::Kind::kDataStream) {
    plain.fields.rate = kMegatransfers[raw(signal.rate)];
    plain.fields.flags = flag_if(signal.framing.unit == StreamUnit::kFlit68, FLITLAB_68B) |
                         flag_if(signal.framing.unit == StreamUnit::kFlit256, FLITLAB_256B) |
                         flag_if(signal.framing.sync_header_bypass, FLITLAB_SYNC_HEADER_BYPASS) |
                         flag_if(signal.reversed, FLITLAB_REVERSED);
  }
  return plain;
}

PlainItem plain_of(const external::WireFlit68& flit) {
  PlainItem plain{{.kind = FLITLAB_WIRE_FLIT}};
  append(plain, flit.id);
  append(plain, flit.flit);
  return plain;
}

PlainItem plain_of(const wire::Flit256& flit) {
  PlainItem plain{{.kind = FLITLAB_WIRE_FLIT}};
  append(plain, flit);
  return plain;
}

PlainItem plain_of(flitlab_item_kind kind, const external::Flit& flit) {
  PlainItem plain{{.kind = kind, .protocol = raw(flit.protocol)}};
  std::visit([&](const auto& bytes) { append(plain, bytes); }, flit.bytes);
  return plain;
}
PlainItem plain_of(const external::PhyFlit& flit) { return plain_of(FLITLAB_PHY_FLIT, flit); }
PlainItem plain_of(const external::LayerFlit& flit) { return plain_of(FLITLAB_LAYER_FLIT, flit); }

PlainItem plain_of(const external::PhyState& state) {
  if (state.kind == external::PhyState::Kind::kDown) return {{.kind = FLITLAB_PHY_STATE}};
  const phy::Outcome& link = state.outcome;
  const bool cxl = link.mode != phy::Mode::kPcie;
  return {{.kind = FLITLAB_PHY_STATE,
           .state = raw(state.kind),
           .flags = flag_if(link.flit == phy::FlitFormat::k68, FLITLAB_68B) |
                    flag_if(link.flit != phy::FlitFormat::k68, FLITLAB_256B) |
                    flag_if(link.sync_header_bypass, FLITLAB_SYNC_HEADER_BYPASS) | flag_if(cxl, FLITLAB_CXL) |
                    flag_if(cxl && (link.cache || link.mem), FLITLAB_HAS_CACHEMEM) |
                    flag_if(link.flit == phy::FlitFormat::k256LatencyOptimized, FLITLAB_LATENCY_OPTIMIZED),
           .rate = kMegatransfers[raw(link.rate)],
           .width = link.width}};
}

PlainItem plain_of(external::PhyRequest request) {
  return {{.kind = FLITLAB_PHY_REQUEST, .state = raw(request.state)}};
}
PlainItem plain_of(external::PhyWidth width) { return {{.kind = FLITLAB_PHY_WIDTH, .width = width.lanes}}; }
PlainItem plain_of(external::LayerFlush flush) {
  return {{.kind = FLITLAB_LAYER_FLUSH, .protocol = raw(flush.layer)}};
}
PlainItem plain_of(external::VlsmReport report) {
  return {{.kind = FLITLAB_VLSM_STATE, .protocol = raw(report.layer), .state = raw(report.state)}};
}
PlainItem plain_of(external::LayerRequest request) {
  return {{.kind = FLITLAB_LAYER_REQUEST, .protocol = raw(request.layer), .state = raw(request.state)}};
}
PlainItem plain_of(external::LayerWidth request) {
  return {{.kind = FLITLAB_LAYER_WIDTH,
           .protocol = raw(request.layer),
           .flags = flag_if(request.wish.priority, FLITLAB_PRIORITY),
           .width = request.wish.width}};
}

// From the caller.

template <std::size_t Size>
std::array<std::uint8_t, Size> bytes_at(const PlainItem& plain, std::size_t offset) {
  std::array<std::uint8_t, Size> bytes{};
  std::ranges::copy(std::span{plain.bytes}.subspan(offset, Size), bytes.begin());
  return bytes;
}

wire::Flit68 flit68_at(const PlainItem& plain, std::size_t offset) {
  return {bytes_at<wire::kPayloadBytes>(plain, offset), bytes_at<2>(plain, offset + wire::kPayloadBytes)};
}

Expected<Item> with_sets(Signal signal, const PlainItem& plain) {
  const auto needed = kSetBytes * static_cast<std::uint32_t>(std::bit_width(signal.lanes));
  if (plain.fields.size < needed)
    return fail({}, "the ordered sets of lanes {:#x} take {} bytes, not {}", signal.lanes, needed,
                plain.fields.size);
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(signal.lanes, lane))
      signal.sets[lane] = bytes_at<kSetBytes>(plain, std::size_t{lane} * kSetBytes);
  }
  return signal;
}

Expected<Item> signal_in(const PlainItem& plain) {
  const flitlab_item& item = plain.fields;
  if (item.kind == FLITLAB_ELECTRICAL_IDLE) return Signal{};
  if (item.lanes == 0 || item.lanes > wire::first_lanes(wire::kMaxLanes))
    return fail({}, "`lanes` is {:#x}; expected a bit for each of the lanes 0 to 15 that send", item.lanes);
  Signal signal{.kind = static_cast<Signal::Kind>(item.kind - FLITLAB_ELECTRICAL_IDLE), .lanes = item.lanes};
  if (item.kind == FLITLAB_BEACON) return signal;

  const auto* rate = std::ranges::find(kMegatransfers, item.rate);
  if (rate == kMegatransfers.end())
    return fail({}, "`rate` is {}; expected 2500, 5000, 8000, 16000, 32000 or 64000 MT/s", item.rate);
  signal.rate = static_cast<wire::Rate>(rate - kMegatransfers.begin());
  if (item.kind == FLITLAB_ORDERED_SETS) return with_sets(signal, plain);

  const auto has = [&](flitlab_item_flag flag) { return (item.flags & flag) != 0; };
  if (has(FLITLAB_68B) && has(FLITLAB_256B)) return fail({}, "a data stream has flits of one size");
  signal.framing = {has(FLITLAB_256B)  ? StreamUnit::kFlit256
                    : has(FLITLAB_68B) ? StreamUnit::kFlit68
                                       : StreamUnit::kSymbols,
                    has(FLITLAB_SYNC_HEADER_BYPASS)};
  signal.reversed = has(FLITLAB_REVERSED);
  return signal;
}

Expected<Item> wire_flit_in(const PlainItem& plain) {
  if (plain.fields.size == wire::kFlit256Bytes) return wire::Flit256{plain.bytes};
  if (plain.fields.size != 68)
    return fail({}, "a flit on the wire has 68 or 256 bytes, not {}", plain.fields.size);
  return external::WireFlit68{bytes_at<2>(plain, 0), flit68_at(plain, 2)};
}

Expected<Item> flit_in(const PlainItem& plain) {
  const flitlab_item& item = plain.fields;
  if (item.protocol < FLITLAB_IO || item.protocol > FLITLAB_ALMP)
    return fail({}, "`protocol` is {}, which is no flitlab_protocol", item.protocol);
  if (item.size != 66 && item.size != wire::kFlit256Bytes)
    return fail({}, "a flit above the physical layer has 66 or 256 bytes, not {}", item.size);
  external::Flit flit{static_cast<wire::Protocol>(item.protocol), flit68_at(plain, 0)};
  if (item.size == wire::kFlit256Bytes) flit.bytes = wire::Flit256{plain.bytes};
  return item.kind == FLITLAB_PHY_FLIT ? Item{external::PhyFlit{flit}} : Item{external::LayerFlit{flit}};
}

Expected<Item> state_in(const flitlab_item& item) {
  const auto state = static_cast<wire::VlsmState>(item.state);
  if (item.state > FLITLAB_LINK_ERROR || name(state).empty())
    return fail({}, "`state` is {}, which is no flitlab_vlsm_state", item.state);
  if (item.kind == FLITLAB_PHY_REQUEST) return external::PhyRequest{state};
  if (item.protocol != FLITLAB_IO && item.protocol != FLITLAB_CACHEMEM)
    return fail({}, "`protocol` is {}; expected FLITLAB_IO or FLITLAB_CACHEMEM", item.protocol);
  const auto layer = static_cast<wire::VlsmId>(item.protocol);
  return item.kind == FLITLAB_VLSM_STATE ? Item{external::VlsmReport{layer, state}}
                                         : Item{external::LayerRequest{layer, state}};
}

}  // namespace

PlainItem to_plain(const Item& item) {
  return std::visit([](const auto& held) { return plain_of(held); }, item);
}

Expected<Item> from_plain(const PlainItem& plain) {
  switch (plain.fields.kind) {
    case FLITLAB_ELECTRICAL_IDLE:
    case FLITLAB_ORDERED_SETS:
    case FLITLAB_DATA_STREAM:
    case FLITLAB_BEACON: return signal_in(plain);
    case FLITLAB_WIRE_FLIT: return wire_flit_in(plain);
    case FLITLAB_PHY_FLIT:
    case FLITLAB_LAYER_FLIT: return flit_in(plain);
    case FLITLAB_PHY_REQUEST:
    case FLITLAB_VLSM_STATE:
    case FLITLAB_LAYER_REQUEST: return state_in(plain.fields);
    case FLITLAB_PHY_WIDTH: return external::PhyWidth{plain.fields.width};
    default: return fail({}, "`kind` is {}, which is none that can be sent", plain.fields.kind);
  }
}

}  // namespace flitlab::capi
