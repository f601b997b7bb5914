// The races and the rules of CXL.cache, message by message.

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "coherence/cache.h"
#include "coherence/checker.h"
#include "coherence/snoop_filter.h"
#include "wire/cache_tag.h"

namespace flitlab::coherence {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using wire::D2hReq;
using wire::D2hRsp;
using wire::H2dRsp;
using wire::Mesi;
using wire::Message;
using wire::Snoop;

constexpr Hpa kA{0x1000};
constexpr Hpa kB{0x2000};

/// A cache of one line, whose client stores to whatever it may.
class OneLine : public ::testing::Test, public Cache::Client {
 protected:
  /// What has happened since the last call.
  std::vector<std::string> seen() { return std::exchange(seen_, {}); }

  void obtain(D2hReq opcode, Mesi state) {
    cache.access({opcode, kA});
    cache.handle(make_go(state, 0));
    cache.handle(wire::make_h2d_data({}, 0));
    seen();
  }

  Cache cache{{.size = kLineBytes, .ways = 1}, *this};

 private:
  void send(const Message& message, Hpa /*line*/) override {
    const bool bogus = message.get(wire::d2h_data::kBogus) != 0;
    seen_.emplace_back(message.channel != wire::Channel::kD2hData ? opcode_name(message)
                       : bogus                                    ? "Bogus"
                                                                  : "data");
  }
  void on_line(unsigned /*token*/, Copy& copy) override {
    seen_.emplace_back("done");
    if (is_writable(copy.state)) copy.state = Mesi::kModified;
  }
  wire::Block on_pull(unsigned /*token*/) override { return {}; }
  void on_done(unsigned /*token*/, bool ok) override { seen_.emplace_back(ok ? "done" : "failed"); }
  void violation(const Rule& rule, const std::string& /*detail*/) override { seen_.emplace_back(rule.id); }

  std::vector<std::string> seen_;
};

TEST_F(OneLine, ASnoopBehindAGoWaitsForTheDataAndSeesTheStore) {
  cache.access({D2hReq::kRdOwn, kA});
  cache.handle(make_go(Mesi::kExclusive, 0));
  cache.handle(make_snoop(Snoop::kInv, kA, 7));
  EXPECT_THAT(seen(), ElementsAre("RdOwn"));
  cache.handle(wire::make_h2d_data({}, 0));
  EXPECT_THAT(seen(), ElementsAre("done", "RspIFwdM", "data"));
}

TEST_F(OneLine, ASnoopAheadOfAGoIsAnsweredAtOnce) {
  cache.access({D2hReq::kRdOwn, kA});
  cache.handle(make_snoop(Snoop::kInv, kA, 7));
  EXPECT_THAT(seen(), ElementsAre("RdOwn", "RspIHitI"));
}

TEST_F(OneLine, ASnoopTakesTheDataOfAnEvictionWhichThenIsBogus) {
  obtain(D2hReq::kRdOwn, Mesi::kExclusive);
  cache.access({D2hReq::kRdShared, kB});
  cache.handle(make_snoop(Snoop::kData, kA, 7));
  cache.handle(make_response(H2dRsp::kGoWritePull, 0, 8));
  EXPECT_THAT(seen(), ElementsAre("DirtyEvict", "RdShared", "RspIFwdM", "data", "Bogus"));
}

TEST_F(OneLine, AnUpgradeThatLosesItsCopyReadsTheLineAgain) {
  obtain(D2hReq::kRdShared, Mesi::kShared);
  cache.access({D2hReq::kRdOwn, kA});
  cache.handle(make_snoop(Snoop::kInv, kA, 7));
  cache.handle(make_go(Mesi::kExclusive, 0));
  cache.handle(make_go(Mesi::kInvalid, 0));
  EXPECT_THAT(seen(), ElementsAre("RdOwnNoData", "RspIHitSE", "CleanEvictNoData", "RdOwn"));
}

TEST_F(OneLine, AResponseThatFitsNoRequestIsAViolation) {
  cache.access({D2hReq::kRdShared, kA});
  cache.handle(make_go(Mesi::kModified, 0));
  cache.handle(make_go(Mesi::kShared, 1));
  EXPECT_THAT(seen(), ElementsAre("RdShared", "cache.h2d-response", "cache.h2d-response"));
}

/// The ids of the rules that a filter of one entry finds broken. Each message comes with its CacheID.
std::vector<std::string_view> findings(const std::vector<std::pair<unsigned, Message>>& messages) {
  SnoopFilter filter{1, 1};
  std::vector<std::string_view> ids;
  for (auto [id, message] : messages) {
    message.set(wire::kCacheId, id);
    if (const auto finding = filter.follow(message)) ids.push_back(finding->rule->id);
  }
  return ids;
}

TEST(SnoopFilter, FindsASecondWriterUnlessTheFirstWasSnoopedOrForgotten) {
  const Message own = make_request(D2hReq::kRdOwn, kA, 0);
  const Message go = make_go(Mesi::kExclusive, 0);
  const Message snoop = make_snoop(Snoop::kInv, kA, 3);
  const Message gone = make_snoop_response(D2hRsp::kRspIHitSe, 3);
  const Message other = make_request(D2hReq::kRdOwn, kB, 0);
  EXPECT_THAT(findings({{1, own}, {1, go}, {2, own}, {2, go}}), ElementsAre("cache.single-writer"));
  EXPECT_THAT(findings({{1, own}, {1, go}, {2, own}, {1, snoop}, {0, gone}, {2, go}}), IsEmpty());
  EXPECT_THAT(findings({{1, own}, {1, go}, {1, other}, {1, go}, {2, own}, {2, go}}), IsEmpty());
}

TEST(SnoopFilter, FindsOverlapsAndAnswersThatDoNotFit) {
  const Message snoop = make_snoop(Snoop::kInv, kA, 3);
  const Message go = make_go(Mesi::kExclusive, 0);
  EXPECT_THAT(findings({{1, snoop}, {2, snoop}, {1, snoop}}), ElementsAre("cache.snoop-overlap"));
  EXPECT_THAT(findings({{1, make_request(D2hReq::kRdOwn, kA, 0)}, {1, snoop}, {1, go}}),
              ElementsAre("cache.snoop-overlap"));
  EXPECT_THAT(findings({{1, snoop}, {0, make_snoop_response(D2hRsp::kRspSHitSe, 3)}, {1, go}}),
              ElementsAre("cache.d2h-response", "cache.h2d-response"));
}

TEST(Checker, KnowsDataOfAnotherLineAndPoisonThatWasLost) {
  Checker checker;
  EXPECT_EQ(Checker::version_of(kA, checker.write(kA, false).data), 1);
  EXPECT_FALSE(Checker::version_of(kB, checker.write(kA, false).data));
  EXPECT_FALSE(Checker::version_of(kA, checker.write(kA, true).data));
}

TEST(CoherencyTag, HoldsAddressDeviceAndSequenceInThreeVendorPrefixes) {
  const auto tag = wire::CoherencyTag::of(Hpa{0xAB'CDEF'1040}, wire::make_bdf(3, 0, 1), 0x1'12345);
  EXPECT_EQ(tag.bits, 0xABCDEF1'0301'12345U);
  wire::Tlp packet;
  add_tag(packet, {tag});
  EXPECT_THAT(packet.prefixes, ElementsAre(0x9E11'2345U, 0x9EEF'1030U, 0x9E00'ABCDU));
}

}  // namespace
}  // namespace flitlab::coherence
