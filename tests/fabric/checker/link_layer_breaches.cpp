#include "fabric/checker/breach.h"
#include "wire/cache.h"
#include "wire/control256.h"
#include "wire/crc16.h"
#include "wire/flit_tlp.h"
#include "wire/header68.h"
#include "wire/io_flit256.h"
#include "wire/io_framing.h"
#include "wire/mem.h"
#include "wire/seal256.h"
#include "wire/slots68.h"

namespace flitlab::testing {
namespace {

constexpr wire::Protocol kIoFlit = wire::Protocol::kIo;
constexpr wire::Protocol kCacheMemFlit = wire::Protocol::kCacheMem;

wire::Tlp posted_write(std::uint32_t value = 0, std::size_t dwords = 1) {
  return wire::memory_write({}, 0x1000, std::vector<std::uint32_t>(dwords, value));
}

/// A 256B flit with a TLP at each of these bytes.
wire::Flit256 tlps_at(const std::vector<std::size_t>& offsets, const wire::Tlp& tlp = posted_write()) {
  Bytes bytes;
  encode_flit_tlp(tlp, bytes);
  wire::Flit256 flit;
  for (const std::size_t offset : offsets)
    std::ranges::copy(bytes, std::span{flit.bytes}.subspan(offset).begin());
  return flit;
}

/// A 68B protocol flit: the formats of its slots, and the bits of each. Slot 0's begin behind the header.
wire::Payload protocol_flit(std::array<unsigned, 4> formats, std::array<Uint128, 4> slots,
                            bool whole_lines = true) {
  slots[0] = slots[0] << wire::kFlitHeaderBits | wire::header68::kSz.of(whole_lines ? 1 : 0);
  for (std::size_t i = 0; i < slots.size(); ++i) slots[0] |= wire::header68::kSlot[i].of(formats[i]);
  wire::Payload payload{};
  for (std::size_t i = 0; i < slots.size(); ++i) wire::store_slot(payload, i, slots[i]);
  return payload;
}

void edit68(Recording& r, std::size_t index, const std::function<void(wire::Payload&)>& edit) {
  edit(r.flit68(index).payload);
  seal(r.flit68(index));
}

void retry(Recording& r, Direction way, wire::Control68::Kind kind, std::uint64_t payload, int frames = 5) {
  for (int frame = 0; frame < frames; ++frame)
    r.append(way, wire::Control68{wire::Control68::Kind::kRetryFrame});
  r.append(way, wire::Control68{kind, payload});
}

std::vector<Breach> retry68_breaches() {
  using namespace rules;
  using enum Clean;
  using enum wire::Control68::Kind;
  const wire::Control68 llcrd{kLlcrd};
  // The recording's only RETRY.Req each way asks for the next new flit.
  const auto change_eseq = [](Recording& r, std::size_t index, const Field& field, int by) {
    edit68(r, index, [&](wire::Payload& payload) {
      wire::Control68 control = wire::decode_control68(payload);
      field.set(control.payload, field.get(control.payload) + static_cast<std::uint64_t>(by));
      payload = encode(control);
    });
  };
  return {
      {&kFlitCrc, k68, [](Recording& r) { r.flit68(r.find_control(kUp, kRetryFrame)).crc[0] ^= 1U; }},
      {&kRetryFraming, k68, [](Recording& r) { r.erase(r.find_control(kUp, kRetryFrame)); }},
      {&kUnexpectedRetryAck, k68, [](Recording& r) { retry(r, kUp, kRetryAck, 0); }},
      {&kRetrySequence, k68,
       [=](Recording& r) { change_eseq(r, r.find_control(kUp, kRetryReq), wire::retry_req::kEseq, 1); }},
      {&kReplay, k68,
       [=](Recording& r) {
         // The flit before is asked for, and a new one comes in its place.
         r.records.resize(r.find_control(kUp, kInitParam) + 1);
         retry(r, kDown, kRetryReq, 0);
         retry(r, kUp, kRetryAck, 0);
         r.append(kUp, llcrd);
       }},
      {&kRetryBuffer, k68,
       [=](Recording& r) {
         for (int flit = 0; flit < 256; ++flit) r.append(kUp, llcrd);
       }},
      {&kAckOverrun, k68, [](Recording& r) { r.append(kUp, wire::Control68{kLlcrd, 9}); }},
      {&kErrorIgnored, k68,
       [](Recording& r) { r.flit68(r.arrive(r.find_control(kUp, kLlcrd))).payload[9] ^= 1U; }},
      {&kRetryAfterRetrain, k68,
       [=](Recording& r) {
         r.records.resize(r.find_control(kUp, kRetryFrame));
         r.append(kUp, llcrd);
       }},
      {&kInitFirst, k68, [](Recording& r) { r.erase(r.find_control(kUp, kInitParam)); }, &kAckOverrun},
      {&kInitTooEarly, k68,
       [](Recording& r) {
         const std::size_t first =
             std::min(r.find_flit(kDown, kCacheMemFlit), r.find_flit(kUp, kCacheMemFlit));
         r.flit68(first) = r.flit68(r.find_control(kUp, kInitParam));
       }},
      {&kControlType, k68, [](Recording& r) { r.append(kUp, wire::Control68{wire::Control68::Kind{0x17}}); }},
      {&kStaticBits, k68,
       [](Recording& r) {
         edit68(r, r.find_control(kUp, kLlcrd), [](wire::Payload& payload) { payload[6] = 1; });
       }},
  };
}

std::vector<Breach> packing_breaches() {
  using namespace rules;
  using enum Clean;
  const auto down68 = [](const wire::Payload& payload) {
    return [=](Recording& r) { r.append68(kDown, kCacheMemFlit, payload); };
  };
  const auto up68 = [](const wire::Payload& payload) {
    return [=](Recording& r) { r.append68(kUp, kCacheMemFlit, payload); };
  };
  const auto slots = [](Direction way, const std::vector<Uint128>& bits, std::uint16_t credits = 0) {
    return [=](Recording& r) { r.append_slots(way, bits, credits); };
  };
  const auto read = [](std::uint16_t tag) { return wire::mem_rd(Hpa{0}, tag).header; };
  const Uint128 valid = 1;
  const Uint128 first = 0x10;  // The Valid bit of a 256B slot's first place.
  return {
      {&kSlotFormat, k68, down68(protocol_flit({7, 4, 4, 4}, {}))},
      {&kDataSlot, k68, down68(protocol_flit({5, 0, 4, 4}, {}))},
      {&kDataHeaders, k68, up68(protocol_flit({5, 0, 0, 0}, {valid}))},
      {&kTransferSize, k68, down68(protocol_flit({4, 0, 0, 4}, {valid}, false))},
      {&kMessagesPerFlit, k68, down68(protocol_flit({5, 4, 4, 4}, {read(1), read(2), read(3)}))},
      {&kUnsupportedMessage, k68,
       up68(protocol_flit({1, 5, 5, 5}, {make_request(wire::D2hReq::kRdCurr, Hpa{0}, 0).header})),
       &kCreditOverrun},
      {&kSlotFormat256, k256, slots(kDown, {9})},
      {&kFirstDataHeader, k256, slots(kDown, {12})},
      {&kTightlyPacked, k256, slots(kDown, {4, 4 | first})},
      {&kMessageRate, k256, slots(kUp, {3 | first | first << 24U | first << 48U | first << 72U, 3 | first})},
      {&kTrailer, k256, slots(kUp, {15 | first | first << 31U})},
      // Four D2H data headers with byte enables in the last slot leave 20 slots to come.
      {&kRollover, k256,
       [=](Recording& r) {
         const Uint128 header = first | first << 15U;
         std::vector<Uint128> late(wire::kSlots256);
         late.back() = 13 | header | header << 24U | header << 48U | header << 72U;
         r.append_slots(kUp, late);
         r.append_slots(kUp, {15 | first});
       }},
      {&kCreditCode, k256, slots(kDown, {}, 0x04)},
      {&kEmptyFlit, k256, slots(kDown, {}, wire::crd::kEmpty | 0x09U << 5U)},
      {&kControlType256, k256, slots(kDown, {encode(wire::Control256{wire::Control256::Kind::kIdeStart})})},
      {&kInitFirst256, k256, slots(kDown, {encode(wire::Control256{wire::Control256::Kind::kInitParam})})},
      {&kCreditOverrun, k256,
       [](Recording& r) {
         for (std::uint16_t tag = 0; tag < 17; ++tag) r.append(wire::mem_rd(Hpa{0}, tag));
       }},
  };
}

}  // namespace

std::vector<Breach> cachemem_breaches() {
  std::vector<Breach> all = retry68_breaches();
  std::ranges::move(packing_breaches(), std::back_inserter(all));
  return all;
}

std::vector<Breach> io_breaches() {
  using namespace rules;
  using enum Clean;
  using Type = wire::Dllp::Type;
  const Bytes write = encode(posted_write());
  return {
      {&kIoFraming, k68, [](Recording& r) { r.append68(kUp, kIoFlit, {0x12}); }},
      {&kIoDllpCrc, k68, [](Recording& r) { r.flit68(r.find_flit(kUp, kIoFlit)).payload[7] ^= 1U; }},
      {&kIoLcrc, k68, [=](Recording& r) { r.append_tlp68(kUp, write, 0, 1); }},
      // The first TLP after a Recovery may follow a gap, and the second may not.
      {&kIoSequence, k68,
       [=](Recording& r) {
         r.append_tlp68(kUp, write, 0);
         r.append_tlp68(kUp, write, 2);
       }},
      {&kIoReplay, k68, [=](Recording& r) { r.append_tlp68(kUp, write, -1); }},
      {&kIoAckSequence, k68,
       [](Recording& r) { r.append(kUp, wire::Dllp{.type = Type::kAck, .sequence = 2000}); }},
      {&kIoErrorIgnored, k68,
       [](Recording& r) {
         const std::size_t first_tlp = r.find(kDown, [](const check::Record& record) {
           const auto* framed = std::get_if<check::Framed68>(&record.bytes);
           return framed != nullptr && framed->id[0] == 0xFF && (framed->flit.payload[0] & 0xFU) == 0xF;
         });
         r.flit68(r.arrive(first_tlp)).payload[8] ^= 1U;
       }},
      {&kIoInitFirst, k68,
       [=](Recording& r) {
         r.records.resize(r.find_flit(kUp, kIoFlit));
         r.append_tlp68(kUp, write);
       }},
      {&kIoCreditGrant, k68,
       [](Recording& r) {
         r.append(
             kUp,
             wire::Dllp{.type = Type::kUpdateFc, .fc_type = wire::FcType::kCompletion, .header_credits = 1});
       }},
      // The receiver has room for seven of them.
      {&kIoReceiverOverflow, k68,
       [](Recording& r) {
         for (int tlp = 0; tlp < 8; ++tlp) r.append_tlp68(kUp, encode(posted_write(0, 1024)));
       }},
      {&kIoMalformedTlp, k68, [=](Recording& r) { r.append_tlp68(kUp, {write.begin(), write.end() - 4}); }},
      {&kLdId, kMld, [=](Recording& r) { r.append_tlp68(kUp, write); }},
      {&kIoTlpsPerHalf, k256,
       [](Recording& r) {
         r.append256(kUp, kIoFlit,
                     tlps_at({2, 14, 26, 38, 50, 62, 74, 86, 98}, wire::completion({}, {}, {})));
       }},
      {&kIoNopAlignment, k256, [](Recording& r) { r.append256(kUp, kIoFlit, tlps_at({6})); }},
      {&kIoFlitMarker, k256,
       [](Recording& r) {
         wire::Flit256 flit;
         set_dllp_payload(flit, {}, encode_flit_dllp(wire::FlitMarker{wire::FlitStatus::kPoisoned}).bits);
         r.append256(kUp, kIoFlit, flit, true);
       }},
      {&kIoTranslation, k256,
       [](Recording& r) {
         wire::Flit256 flit = tlps_at({2}, wire::memory_read({}, 0));
         flit.bytes[8] |= 0x3CU;  // Tag[13:10].
         r.append256(kUp, kIoFlit, flit);
       }},
  };
}

}  // namespace flitlab::testing
