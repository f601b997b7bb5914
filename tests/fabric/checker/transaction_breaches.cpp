#include "fabric/checker/breach.h"
#include "wire/cache.h"
#include "wire/mem.h"

namespace flitlab::testing {
namespace {

using TlpEdit = std::function<void(wire::Tlp&)>;

std::vector<Breach> tlp_breaches() {
  using namespace rules;
  namespace tlp = wire::tlp;
  constexpr Clean kOn = Clean::k256;
  constexpr auto kSuccess = wire::CompletionStatus::kSuccess;
  const wire::Bdf device = wire::make_bdf(1, 0, 0);
  const wire::Tlp read = wire::memory_read({device, 7}, 0x1000);
  const wire::Tlp config = wire::to_type0(wire::config_write({}, device, 4, 0));
  const wire::Tlp answer = completion(read, {}, kSuccess, std::array{0U});
  const auto answered = [=](const TlpEdit& edit) {
    return [=](Recording& r) {
      wire::Tlp edited = answer;
      edit(edited);
      r.append(kUp, read);
      r.append(kDown, edited);
    };
  };
  return {
      {&kIoEcrc, Clean::k68,
       [=](Recording& r) {
         wire::Tlp digested = read;
         digested.set(tlp::kDigestPresent, 1);
         digested.digest = ~ecrc(digested);
         r.append_tlp68(kUp, encode(digested));
       }},
      {&kIoRequestFields, kOn, [](Recording& r) { r.append(kUp, wire::memory_read({}, 0xFFC, 2)); }},
      {&kIoDirection, kOn, [=](Recording& r) { r.append(kUp, config); }},
      {&kIoTagInUse, kOn,
       [=](Recording& r) {
         r.append(kUp, read);
         r.append(kUp, read);
       }},
      {&kIoUnexpectedCompletion, kOn,
       answered([](wire::Tlp& packet) { packet.set(tlp::kCompletionTag, 8); })},
      {&kIoCompletionFields, kOn, answered([](wire::Tlp& packet) { packet.set(tlp::kByteCount, 3); })},
      {&kIoCompletionClass, kOn, answered([](wire::Tlp& packet) { packet.set(tlp::kTrafficClass, 1); })},
      {&kIoCompleterId, kOn,
       [=](Recording& r) {
         r.append(kDown, config);
         r.append(kUp, completion(config, wire::make_bdf(2, 0, 0), kSuccess));
       }},
  };
}

wire::Message of_cache(unsigned cache, wire::Message message) {
  message.set(wire::kCacheId, cache);
  return message;
}

Breach flow(const Rule& rule, const std::vector<wire::Message>& messages) {
  return {&rule, Clean::k256, [=](Recording& r) {
            for (const wire::Message& message : messages) r.append(message);
          }};
}

}  // namespace

std::vector<Breach> transaction_breaches() {
  using namespace rules;
  using namespace wire;
  using enum D2hReq;
  constexpr Hpa kLine{0x4000};
  const Message read = mem_rd(kLine, 9);
  const Message write = mem_wr(kLine, 9, {});
  const Message own = make_request(kRdOwn, kLine, 1);
  const Message evict = make_request(kDirtyEvict, kLine, 1);
  const Message data = make_h2d_data({}, 1);
  const Message snoop = make_snoop(Snoop::kInv, kLine, 5);
  const Message pull = make_response(H2dRsp::kGoWritePull, 1, 6);
  std::vector<Breach> all{
      flow(kOpcode, {{.header = m2s_header(7, 0), .channel = Channel::kM2sReq}}),
      flow(kMemTagInUse, {read, write}),
      flow(kMemResponse, {write, mem_data(write, {}, false)}),
      flow(kMemResponse, {write, cmp(write), cmp(write)}),
      flow(kCacheIdInUse, {own, make_request(kRdOwn, Hpa{0}, 1)}),
      flow(kCacheIdInUse, {snoop, make_snoop(Snoop::kInv, Hpa{0}, 5)}),
      flow(kH2dResponse, {own, make_go(Mesi::kShared, 1)}),
      flow(kH2dResponse, {own, data, data}),
      flow(kD2hResponse, {snoop, make_snoop_response(D2hRsp::kRspSHitSe, 5)}),
      flow(kSnoopOverlap, {snoop, make_snoop(Snoop::kData, kLine, 6)}),
      flow(kSnoopOverlap, {own, snoop, make_go(Mesi::kExclusive, 1)}),
      flow(kSnoopBeforeGo, {own, data, snoop}),
      flow(kPullOverlap, {evict, pull, snoop}),
      flow(kRequestOverlap, {evict, make_request(kDirtyEvict, kLine, 2)}),
      flow(kBogusData, {evict, snoop, make_snoop_response(D2hRsp::kRspIFwdM, 5), make_d2h_data({}, 5), pull,
                        make_d2h_data({}, 6)}),
      flow(kSingleWriter, {make_request(kRdShared, kLine, 1), make_go(Mesi::kShared, 1), data,
                           of_cache(1, own), of_cache(1, make_go(Mesi::kExclusive, 1))}),
  };
  std::ranges::move(tlp_breaches(), std::back_inserter(all));
  return all;
}

}  // namespace flitlab::testing
