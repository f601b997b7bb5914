// Each link's offers, buffers, timers and channel.

#include "verify/random/draft.h"
#include "verify/random/licence.h"

namespace flitlab::stimulus {
namespace {

constexpr std::array kEnds{"dsp", "usp"};

class LinkPicker {
 public:
  LinkPicker(Draft& draft, const Draft::Link& link)
      : draft_{draft},
        dice_{draft.dice},
        link_{link},
        table_{draft.script.add("link", fmt::format("{}_{}", link.upper, link.lower))},
        flit256_{link.format != kFormatNames.front()} {}

  void pick() {
    table_.set("between", fmt::format(R"(["{}", "{}"])", link_.upper, link_.lower));
    table_.quote("flit", link_.format);
    table_.set("rate", flit256_ ? dice_.pick({8, 16, 32, 64, 64}) : dice_.pick({8, 16, 32, 32}));
    width_ = dice_.pick({1U, 2U, 4U, 8U, 16U, 16U});
    table_.set("width", width_);
    table_.set("attempts", draft_.focus <= Focus::kTraining && dice_.chance(25) ? 2 : kPatientAttempts);
    table_.quote("equalization", dice_.pick({"full", "full", "bypass", "none"}));
    const bool too_long = draft_.focus == Focus::kOffers && dice_.chance(10);
    table_.quote("delay", too_long ? "600ns" : dice_.pick({"0ns", "1ns", "1ns", "20ns", "100ns"}));
    table_.set("sync_header_bypass", dice_.chance(70));
    pick_buffers();
    pick_arbmux();
    const bool sleeps = draft_.focus == Focus::kPower || (draft_.focus != Focus::kOffers && dice_.chance(25));
    if (draft_.constraints->power && sleeps) pick_power();
    if (draft_.focus == Focus::kNoise) pick_noise();
    if (draft_.focus == Focus::kOffers) {
      pick_mismatches();
    } else if (dice_.chance(draft_.focus == Focus::kTraining ? 40 : 10)) {
      table_.set("retimers", dice_.pick({"[{}]", "[{}, {}]"}));
    }
    if (draft_.io_only) table_.set("mem", false).set("cache", false);
  }

 private:
  void pick_buffers() {
    if (dice_.chance(draft_.focus == Focus::kLoad ? 30 : 50))
      table_.set("credits", dice_.pick({1, 2, 4, 16}));
    table_.quote("arbitration", dice_.pick({"weighted", "weighted", "io", "cachemem"}));
    if (dice_.chance(20)) table_.quote("clock_crossing", "3ns");
    if (!flit256_) {
      if (dice_.chance(30)) table_.set("retry_buffer", dice_.pick({23, 40, 255}));
      return;
    }
    if (dice_.chance(30)) table_.set("retry_flits", dice_.pick({2, 16, 511}));
    table_.set("nop_hint", dice_.pick({0, 1, 2}));
    table_.set("io_throttle", dice_.chance(30));
  }

  void pick_arbmux() {
    // A 256B Request that is repeated too soon is answered twice, and a few Recoveries take 20 us.
    table_.quote("watchdog", dice_.pick({flit256_ ? "50us" : "10us", "100us"}));
    if (flit256_) {
      table_.set("recover_on_unexpected_almp", dice_.chance(30));
      return;
    }
    table_.quote("pm_retry", dice_.pick({"500ns", "3us", "1ms"}));
    for (const char* end : kEnds) table_.set(fmt::format("{}.show_early_recoveries", end), dice_.chance(30));
  }

  void pick_power() {
    table_.quote("l1_exit_latency", dice_.pick({"0ns", "100ns", "2us"}));
    if (draft_.focus == Focus::kPower && dice_.chance(50)) return;  // Only scripted requests.
    for (const char* end : kEnds) {
      table_.quote(fmt::format("{}.l1_policy", end), dice_.pick({"off", "idle", "idle", "idle", "predict"}));
      table_.quote(fmt::format("{}.l1_idle", end), dice_.pick({"20ns", "100ns", "500ns", "2us"}));
    }
  }

  void pick_noise() {
    if (flit256_ && draft_.shape == Shape::kDirect && draft_.constraints->mismatches && dice_.chance(8)) {
      table_.set("burst_length", 128).set("burst_rate", kHopelessBursts * dice_.pick({1, 4, 4}));
    } else if (dice_.chance(40)) {
      table_.set("ber", dice_.pick({"1e-7", "1e-6", "1e-5"}));
    } else {
      // A CRC of 16 bits lets one longer burst in 65,536 through, and no model is to blame for that.
      table_.set("burst_length", flit256_ ? dice_.pick({4, 64, 128}) : dice_.pick({1, 3}));
      table_.set("burst_rate",
                 flit256_ ? dice_.pick({"1e-6", "1e-5", "1e-4"}) : dice_.pick({"1e-6", "1e-5", "3e-5"}));
    }
    if (!flit256_ && draft_.constraints->mismatches && dice_.chance(25))
      table_.set("retry_timeout", dice_.pick({1, 4, 16}));
  }

  void pick_mismatches() {
    for (const char* key : {"cxl", "vh", "claim_32", "pcie", "lane_reversal", "mem", "cache"}) {
      if (dice_.chance(15)) table_.set(fmt::format("{}.{}", dice_.among(kEnds), key), false);
    }
    if (dice_.chance(8)) table_.set("negotiate", false);
    if (dice_.chance(20)) table_.set("pcie_fallback", true);
    if (dice_.chance(20)) table_.set("common_clock", false);
    if (dice_.chance(20)) table_.set("reversed", true);
    if (dice_.chance(15)) table_.set("dead_lanes", fmt::format("[{}]", dice_.below(width_)));
    if (dice_.chance(15)) table_.set("channel_max_rate", dice_.pick({"2.5", "5", "8", "16"}));
    if (dice_.chance(30)) {
      const std::string key = fmt::format("{}.rate", dice_.among(kEnds));
      table_.set(key, dice_.pick({"2.5", "5", "8", "16", "32"}));
    }
    if (dice_.chance(20)) table_.set("usp.width", std::min(2 * width_, 16U));
    if (flit256_ && draft_.constraints->formats.size() == kFormatNames.size() && dice_.chance(30)) {
      table_.quote("dsp.flit", dice_.pick({"68b", "256b", "pbr", "pbr"}));
      table_.quote("usp.flit", dice_.pick({"256b-lopt", "pbr"}));
    }
    if (dice_.chance(40)) pick_odd_retimers();
  }

  void pick_odd_retimers() {
    const char* first = dice_.pick({"{}", "{}", "{ cxl_aware = false }", "{ sync_header_bypass = false }",
                                    "{ flit_mode = false }", "{ rate = 16 }", "{ rate = 32 }"});
    table_.set("retimers", fmt::format("[{}{}]", first, dice_.chance(50) ? ", {}" : ""));
  }

  Draft& draft_;
  Dice& dice_;
  const Draft::Link& link_;
  Table& table_;
  bool flit256_;
  unsigned width_ = 0;
};

}  // namespace

void add_links(Draft& draft) {
  draft.io_only = draft.focus == Focus::kPower && draft.allows("io") && draft.dice.chance(12);
  for (const Draft::Link& link : draft.links) LinkPicker{draft, link}.pick();
}

}  // namespace flitlab::stimulus
