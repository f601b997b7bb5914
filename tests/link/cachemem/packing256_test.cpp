// Random traffic, judged from the bytes by a reading of CXL 3.1 §4.3.4 that shares no table with the product.

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

#include "link/cachemem/link_pair256.h"

namespace flitlab::testing {
namespace {

using wire::Channel;
using wire::Message;

struct Sort {
  unsigned bits;
  int most_per_group;
  bool data;
  unsigned trailer_bit;  // Zero if there is none.
};

/// §3.2.3, §3.3 and Table 4-18.
Sort kind_of(const std::string& name) {
  static const std::map<std::string, Sort> kinds{
      {"H2D Req", {72, 2, false, 0}}, {"H2D Rsp", {40, 6, false, 0}}, {"H2D DH", {28, 4, true, 0}},
      {"Req", {100, 4, false, 0}},    {"RwD", {104, 2, true, 81}},    {"BIRsp", {40, 3, false, 0}},
      {"D2H Req", {76, 4, false, 0}}, {"D2H Rsp", {24, 4, false, 0}}, {"D2H DH", {24, 4, true, 15}},
      {"NDR", {40, 6, false, 0}},     {"DRS", {40, 3, true, 0}},      {"BISnp", {84, 2, false, 0}}};
  return kinds.at(name);
}

struct Format {
  bool down;
  std::vector<std::string> messages;
  std::size_t in_h;
  std::size_t in_hs;
};

/// Tables 4-14 to 4-16.
const Format& format_of(unsigned code) {
  static const std::map<unsigned, Format> formats{{0, {true, {"H2D Req", "H2D Rsp"}, 1, 1}},
                                                  {1, {true, {3, "H2D Rsp"}, 2, 2}},
                                                  {2, {false, {"D2H Req", "D2H Rsp", "D2H Rsp"}, 2, 1}},
                                                  {3, {false, {4, "D2H Rsp"}, 4, 3}},
                                                  {4, {true, {"Req"}, 1, 1}},
                                                  {5, {true, {3, "BIRsp"}, 2, 2}},
                                                  {6, {false, {"BISnp", "NDR"}, 1, 1}},
                                                  {7, {false, {3, "NDR"}, 2, 2}},
                                                  {12, {true, {4, "H2D DH"}, 3, 3}},
                                                  {13, {false, {4, "D2H DH"}, 4, 3}},
                                                  {14, {true, {"RwD"}, 1, 1}},
                                                  {15, {false, {3, "DRS"}, 2, 2}}};
  return formats.at(code);
}

class Judge {
 public:
  Judge(bool down, bool optimized, bool multi_data_header)
      : down_{down}, optimized_{optimized}, multi_data_header_{multi_data_header} {}

  void judge(const wire::Flit256& flit) {
    std::vector<std::uint8_t> bytes{std::next(flit.bytes.begin(), 2), flit.bytes.end()};
    if (optimized_) bytes.erase(bytes.begin() + 120, bytes.begin() + 126);
    std::ranges::rotate(slots_, std::next(slots_.begin(), 15));
    std::span<const std::uint8_t> rest{bytes};
    for (std::size_t slot = 0; slot < 15; ++slot) {
      const std::size_t size = slot == 0 ? 14 : slot == 8 && optimized_ ? 12 : 16;
      slots_[15 + slot].clear();
      if (slot % 4 == 0) vacant_.clear();
      if (size == 16 && owed_ > 0) {
        --owed_;
      } else {
        judge_headers(slot, rest.first(size));
      }
      rest = rest.subspan(size);
    }
    judge_group(12, 15 + 3);
    judge_group(15, 15 + 7);
    judge_group(15 + 4, 15 + 11);
    judge_group(15 + (optimized_ ? 7 : 8), 15 + 14);
  }

  std::set<std::pair<std::size_t, unsigned>> formats_used;  ///< Slot size and code.

 private:
  void judge_headers(std::size_t slot, std::span<const std::uint8_t> bytes) {
    const auto bit = [&](unsigned at) { return (bytes[at / 8] >> (at % 8) & 1U) != 0; };
    const unsigned code = bytes[0] % 16U;
    const Format& format = format_of(code);
    EXPECT_EQ(format.down, down_);
    const std::size_t places = bytes.size() == 16   ? format.messages.size()
                               : bytes.size() == 14 ? format.in_h
                                                    : format.in_hs;
    EXPECT_TRUE(code < 12 || (bit(4) && owed_ <= 16));
    unsigned at = 4;
    for (std::size_t place = 0; place < places; ++place) {
      const std::string& name = format.messages[place];
      const Sort kind = kind_of(name);
      if (bit(at)) {
        EXPECT_FALSE(vacant_.contains(name)) << name << " is not tightly packed";
        EXPECT_TRUE(multi_data_header_ || !kind.data || place == 0);
        slots_[15 + slot].push_back(name);
        formats_used.emplace(bytes.size(), code);
        if (kind.data) owed_ += kind.trailer_bit != 0 && bit(at + kind.trailer_bit) ? 5 : 4;
      } else {
        vacant_.insert(name);
      }
      at += kind.bits;
    }
  }

  void judge_group(std::size_t first, std::size_t last) const {
    std::map<std::string, int> counts;
    for (std::size_t slot = first; slot <= last; ++slot) {
      for (const std::string& name : slots_[slot])
        EXPECT_LE(++counts[name], kind_of(name).most_per_group) << name;
    }
  }

  bool down_;
  bool optimized_;
  bool multi_data_header_;
  int owed_ = 0;
  std::set<std::string> vacant_;
  std::array<std::vector<std::string>, 30> slots_;  // The messages of the last flit and of this one.
};

/// Returns how many pairs of slot size and format carried a message.
std::size_t run_random_traffic(std::uint64_t seed, wire::Layout256 layout, unsigned buffers,
                               bool multi_data_header) {
  Random random{seed};
  cachemem::Settings settings = with_buffers(buffers);
  settings.multi_data_header = multi_data_header;
  LinkPair256 pair{layout, settings, buffers};
  pair.in_halves = layout == kLatencyOptimized && seed % 2 == 0;
  EXPECT_TRUE(pair.settle());

  Judge down{true, layout == kLatencyOptimized, multi_data_header};
  Judge up{false, layout == kLatencyOptimized, multi_data_header};
  pair.host.on_flit = [&](const wire::Flit256& flit) { down.judge(flit); };
  pair.device.on_flit = [&](const wire::Flit256& flit) { up.judge(flit); };
  std::map<Channel, std::vector<Message>> sent;
  std::map<Channel, std::vector<Message>> received;
  pair.host.on_message = pair.device.on_message = [&](const Message& m) { received[m.channel].push_back(m); };
  std::vector<Uint128> snoops;
  std::vector<Uint128> responses;

  for (int burst = 0; burst < 400; ++burst) {
    const std::uint64_t what = random.below(12);
    for (std::uint64_t count = 1 + random.below(12); count > 0; --count) {
      if (what == 10) {
        pair.host.layer.send_back_invalidate(responses.emplace_back(random.below(1U << 31U) | 1U));
      } else if (what == 11) {
        pair.device.layer.send_back_invalidate(snoops.emplace_back(Uint128{random.next()} << 11U | 1U));
      } else {
        const auto channel = static_cast<Channel>(what);
        pair.sender(channel).layer.send(sent[channel].emplace_back(random_message256(channel, random)));
      }
    }
    pair.tick(static_cast<int>(random.below(3)));
  }
  EXPECT_TRUE(pair.settle());
  EXPECT_TRUE(sent == received);
  EXPECT_TRUE(pair.host.back_invalidates == snoops && pair.device.back_invalidates == responses);
  return down.formats_used.size() + up.formats_used.size();
}

TEST(Packing256, StandardFlitsKeepEveryRuleAndUseEveryFormat) {
  for (std::uint64_t seed = 0; seed < 3; ++seed)
    EXPECT_EQ(run_random_traffic(seed, kStandard, 64, true), 2 * 12);
}

TEST(Packing256, LatencyOptimizedFlitsKeepEveryRuleAndUseEveryFormat) {
  for (std::uint64_t seed = 0; seed < 4; ++seed)
    EXPECT_EQ(run_random_traffic(seed, kLatencyOptimized, 64, true), 3 * 12);
}

TEST(Packing256, FewCreditsLoseNothing) {
  run_random_traffic(5, kStandard, 2, true);
  run_random_traffic(6, kLatencyOptimized, 5, true);
}

TEST(Packing256, MdhDisableLeavesOneDataHeaderToASlot) {
  run_random_traffic(7, kStandard, 64, false);
  run_random_traffic(8, kLatencyOptimized, 64, false);
}

}  // namespace
}  // namespace flitlab::testing
