#include "link/cachemem/packer.h"

#include <gmock/gmock.h>

#include <array>
#include <set>
#include <string>
#include <vector>

#include "link/cachemem/random_message.h"
#include "wire/header68.h"
#include "wire/unpack68.h"

namespace flitlab::cachemem {
namespace {

using ::testing::ElementsAre;
using wire::Channel;

/// A packer, and what a receiver makes of its flits.
class Bench {
 public:
  explicit Bench(Direction way, bool multi_data_header = true)
      : way_{way}, packer_{way, multi_data_header}, unpacker_{way} {}

  Packer& packer() { return packer_; }

  void offer(Channel channel, unsigned count, bool whole_lines = true) {
    for (unsigned i = 0; i < count; ++i) {
      sent[credit_class(channel)].push_back(testing::random_message(channel, random_, whole_lines));
      packer_.push(sent[credit_class(channel)].back());
      packer_.add_credits(credit_class(channel), 1);
    }
  }

  /// "H4 G0 G0 G0", with an empty slot as "--".
  std::string flit() {
    EXPECT_EQ(packer_.all_data_due(), unpacker_.expects_all_data());
    const bool all_data = packer_.all_data_due();
    wire::Payload payload;
    packer_.pack(0, payload);
    Ring<wire::Message> messages;
    const Rule* broken = unpacker_.unpack(payload, messages);
    EXPECT_EQ(broken, nullptr) << broken->id;
    for (; !messages.empty(); messages.pop())
      received[credit_class(messages.front().channel)].push_back(messages.front());
    return all_data ? "data" : describe(payload);
  }

  std::vector<std::string> drain() {
    std::vector<std::string> flits;
    while (packer_.has_flit()) flits.push_back(flit());
    return flits;
  }

  std::array<std::vector<wire::Message>, wire::kCreditClasses> sent;
  std::array<std::vector<wire::Message>, wire::kCreditClasses> received;
  std::set<std::string_view> formats_used;

 private:
  std::string describe(const wire::Payload& payload) {
    std::string text;
    std::set<Channel> had_room;
    for (std::size_t slot = 0; slot < wire::kSlots; ++slot) {
      const wire::SlotFormat& format =
          wire::slot_formats(way_, slot)[wire::header68::kSlot[slot].get(payload)];
      bool empty = !format.places().empty();
      for (const wire::Place& place : format.places()) {
        if (place.occupied(wire::load_slot(payload, slot))) {
          empty = false;
          EXPECT_FALSE(had_room.contains(place.channel)) << name(place.channel) << " is not tightly packed";
        } else {
          had_room.insert(place.channel);
        }
      }
      if (!empty) formats_used.insert(format.name());
      text += std::string{slot == 0 ? "" : " "} + std::string{empty ? "--" : format.name()};
    }
    return text;
  }

  Direction way_;
  Packer packer_;
  wire::Unpacker68 unpacker_;
  Random random_{1};
};

TEST(Packer, FourWritesRollOverIntoAnAllDataFlit) {
  Bench bench{Direction::kDown};
  bench.offer(Channel::kM2sRwd, 4);
  EXPECT_THAT(bench.drain(), ElementsAre("H4 G0 G0 G0", "H4 G0 G0 G0", "H4 G0 G0 G0", "H4 G0 G0 G0", "data"));
}

TEST(Packer, AFlitHoldsTwoRequestsAndNoMore) {
  Bench bench{Direction::kDown};
  bench.offer(Channel::kM2sReq, 3);
  EXPECT_THAT(bench.drain(), ElementsAre("H5 G4 -- --", "H5 -- -- --"));
}

TEST(Packer, EightReadsTakeNineFlits) {
  Bench bench{Direction::kUp};
  bench.offer(Channel::kS2mDrs, 8);
  EXPECT_EQ(bench.drain().size(), 9);
  EXPECT_THAT(bench.formats_used, ElementsAre("G0", "H5"));
}

TEST(Packer, WithoutMultiDataHeadersTheyTakeTen) {
  Bench bench{Direction::kUp, /*multi_data_header=*/false};
  bench.offer(Channel::kS2mDrs, 8);
  EXPECT_EQ(bench.drain().size(), 10);
}

TEST(Packer, CompletionsInSlotZeroLetThreeDataHeadersShareAnother) {
  Bench bench{Direction::kUp};
  bench.offer(Channel::kS2mDrs, 6);
  bench.offer(Channel::kS2mNdr, 4);
  EXPECT_THAT(bench.drain(),
              ElementsAre("H4 G6 G0 G0", "data", "data", "H4 G0 G0 G6", "data", "data", "data"));
}

TEST(Packer, NoMessageLeavesWithoutACredit) {
  Bench bench{Direction::kUp};
  Random random{2};
  for (int i = 0; i < 3; ++i) bench.packer().push(testing::random_message(Channel::kS2mNdr, random));
  EXPECT_FALSE(bench.packer().has_flit());
  bench.packer().add_credits(wire::kMemReqRsp, 1);
  bench.drain();
  EXPECT_EQ(bench.received[wire::kMemReqRsp].size(), 1);
}

TEST(Packer, CreditsSaturate) {
  Packer packer{Direction::kUp, true};
  for (int i = 0; i < 20; ++i) packer.add_credits(wire::kMemData, 64);
  EXPECT_EQ(packer.credits(wire::kMemData), 1023);
}

class PackerBothWays : public ::testing::TestWithParam<Direction> {};
INSTANTIATE_TEST_SUITE_P(Ways, PackerBothWays, ::testing::Values(Direction::kDown, Direction::kUp));

TEST_P(PackerBothWays, AnyTrafficArrivesWholeInOrderAndUsesEveryFormat) {
  Bench bench{GetParam()};
  Random random{3};
  for (int burst = 0; burst < 3000; ++burst) {
    for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
      if (random.below(3) == 0)
        bench.offer(wire::channel_of(GetParam(), type), static_cast<unsigned>(random.below(6)), false);
    }
    for (auto flits = random.below(20); flits > 0 && bench.packer().has_flit(); --flits) bench.flit();
  }
  bench.drain();
  EXPECT_TRUE(bench.received == bench.sent);
  EXPECT_EQ(bench.formats_used.size(), GetParam() == Direction::kDown ? 12 : 13)
      << ::testing::PrintToString(bench.formats_used);
}

TEST_P(PackerBothWays, PlansThatAreKnownAheadGiveTheSameBytesAsTheSearch) {
  Random random{4};
  for (const bool multi_data_header : {true, false}) {
    Packer plain{GetParam(), multi_data_header};
    Packer searching{GetParam(), multi_data_header};
    // It never has a credit, and so only keeps its packer from the known plans.
    searching.push(testing::random_message(wire::channel_of(GetParam(), wire::kCacheData), random));
    for (int step = 0; step < 20'000; ++step) {
      const wire::CreditClass type = random.below(2) == 0 ? wire::kMemReqRsp : wire::kMemData;
      const wire::Message message = testing::random_message(wire::channel_of(GetParam(), type), random, true);
      const auto credits = static_cast<unsigned>(random.below(8) == 0 ? random.below(17) : 0);
      for (Packer* packer : {&plain, &searching}) {
        packer->push(message);
        packer->add_credits(type, credits);
      }
      for (auto flits = random.below(3); flits > 0 && plain.has_flit(); --flits) {
        std::array<wire::Payload, 2> payloads{};
        plain.pack(0, payloads[0]);
        searching.pack(0, payloads[1]);
        ASSERT_EQ(payloads[0], payloads[1]) << step;
      }
    }
  }
}

TEST_P(PackerBothWays, NoChannelStarvesBehindTheOthers) {
  for (std::size_t lone = 0; lone < wire::kCreditClasses; ++lone) {
    Bench bench{GetParam()};
    for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
      bench.offer(wire::channel_of(GetParam(), type), type == lone ? 1 : 200);
    }
    for (int flit = 0; flit < 24; ++flit) bench.flit();
    EXPECT_EQ(bench.received[lone].size(), 1) << name(wire::channel_of(GetParam(), lone));
  }
}

}  // namespace
}  // namespace flitlab::cachemem
