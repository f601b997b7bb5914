#include "verify/random/aim.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "verify/coverage/monitor.h"

namespace flitlab::stimulus {
namespace {

using namespace std::chrono_literals;
using fault::Kind;

struct Weights {
  Kind kind;
  std::array<std::uint8_t, 6> by_focus;  // Offers, training, power, noise, load, management.
};

constexpr auto kWeights = std::to_array<Weights>({
    {Kind::kCorruptSet, {0, 6, 0, 0, 0, 0}},
    {Kind::kDropSet, {0, 4, 0, 0, 0, 0}},
    {Kind::kKillLane, {0, 8, 0, 0, 0, 0}},
    {Kind::kCapRate, {0, 2, 0, 0, 0, 0}},
    {Kind::kWrongEcho, {1, 1, 0, 0, 0, 0}},
    {Kind::kSilence, {0, 12, 0, 0, 0, 0}},
    {Kind::kRetimerSetsBit, {2, 2, 0, 0, 0, 0}},
    {Kind::kRemove, {0, 1, 0, 0, 1, 0}},
    {Kind::kHotAdd, {0, 1, 0, 0, 0, 0}},
    {Kind::kCorruptProtocolId, {0, 0, 2, 2, 4, 2}},
    {Kind::kRetrain, {2, 3, 12, 4, 6, 4}},
    {Kind::kHotReset, {1, 1, 0, 0, 1, 0}},
    {Kind::kLinkDisable, {1, 2, 0, 0, 0, 0}},
    {Kind::kTargetRate, {2, 2, 1, 0, 2, 1}},
    {Kind::kDropAlmp, {0, 0, 4, 0, 1, 0}},
    {Kind::kCorruptAlmp, {0, 0, 16, 1, 1, 1}},
    {Kind::kDelayAlmp, {0, 0, 1, 0, 0, 0}},
    {Kind::kInsertAlmp, {0, 0, 1, 0, 0, 0}},
    {Kind::kRequest, {0, 0, 20, 2, 4, 2}},
    {Kind::kViral, {0, 0, 0, 0, 1, 0}},
    {Kind::kLatePoison, {0, 0, 0, 0, 1, 0}},
    {Kind::kBadLcrc, {0, 0, 1, 1, 3, 1}},
    {Kind::kBadEcrc, {0, 0, 0, 0, 1, 0}},
    {Kind::kPoisonTlp, {0, 0, 0, 0, 1, 0}},
    {Kind::kUnexpectedCompletion, {0, 0, 0, 0, 1, 0}},
});
static_assert(kWeights.size() == fault::kKindNames.size());

/// By focus. Each costs one more simulation, so those with much traffic get few.
constexpr std::array<unsigned, 6> kShots{1, 4, 5, 1, 2, 1};

bool strikes_lanes(Kind kind) { return kind <= Kind::kHotAdd || kind == Kind::kLinkDisable; }
bool strikes_almp(Kind kind) { return kind >= Kind::kDropAlmp && kind <= Kind::kDelayAlmp; }
bool strikes_data(Kind kind) { return kind >= Kind::kViral; }

/// The scenario would be refused otherwise.
bool suits(Kind kind, const fabric::Description& description, const fabric::Description::Link& link) {
  const bool flit256 =
      link.dsp.offer.flit != phy::FlitFormat::k68 && link.usp.offer.flit != phy::FlitFormat::k68;
  switch (kind) {
    case Kind::kRetimerSetsBit: return !link.channel.retimers.empty();
    case Kind::kBadEcrc: return description.hosts.front().config.io.ecrc;
    case Kind::kHotAdd: return link.channel.faults.empty();
    default: return suits_flits(kind, flit256);
  }
}

bool is_idle(const Moment& moment) {
  return moment.state == events::LtssmState::kConfigurationIdle ||
         moment.state == events::LtssmState::kRecoveryIdle;
}

bool enters_l2(const Moment& moment) {
  const std::optional<wire::Almp> almp = wire::decode_almp(moment.almp);
  return moment.state == events::LtssmState::kL2Idle ||
         (almp && almp->kind == wire::Almp::Kind::kStatus && almp->state == wire::VlsmState::kL2);
}

bool wakes_from_below(const Moment& moment) {
  const std::optional<wire::Almp> almp = wire::decode_almp(moment.almp);
  return moment.way == Direction::kUp && almp && almp->kind == wire::Almp::Kind::kRequest &&
         almp->state == wire::VlsmState::kActive;
}

std::string_view way_key(Direction way) { return way == Direction::kDown ? "down" : "up"; }

}  // namespace

bool has_faults_for(Focus focus, const Constraints& constraints) {
  return std::ranges::any_of(constraints.faults,
                             [focus](Kind kind) { return kWeights[raw(kind)].by_focus[raw(focus)] > 0; });
}

Aimer::Aimer(std::uint64_t seed, const Opening& opening, const Constraints& constraints)
    : dice_{Random{seed}.fork("faults")}, focus_{opening.focus}, probe_{opening.probe} {
  for (const Kind kind : constraints.faults)
    deck_.insert(deck_.end(), kWeights[raw(kind)].by_focus[raw(focus_)], kind);
}

std::optional<std::string> Aimer::next(const Trial& last) {
  constexpr unsigned kDraws = 8;
  if (shots_++ == kShots[raw(focus_)]) return std::nullopt;
  for (unsigned draw = 0; draw < kDraws && !deck_.empty(); ++draw) {
    const Kind kind = dice_.among(deck_);
    const std::optional<Moment> moment = pick_moment(last, kind);
    if (!moment || !suits(kind, last.description, last.description.links[moment->link])) continue;
    last_ = moment;
    return write({kind, *moment, &last});
  }
  return std::nullopt;
}

/// The first `wanted` that a fault of that kind could strike, after the last one.
Aimer::Alike Aimer::sort_moments(const Trial& last, Kind kind, std::size_t wanted, bool again) const {
  const Instant from = last_ ? last_->at + Duration{1} : Instant{};
  const Instant until =
      last.traffic_start != kNever ? last.traffic_start + probe_ / 2 : Instant{} + probe_ / 2;
  Alike alike;
  for (const Moment& moment : last.moments) {
    const bool of_lanes = moment.state.has_value();
    // A higher layer has nothing to say until the link is up.
    const bool early = !last_ && moment.at < last.traffic_start;
    if (moment.at < from || moment.at > until || (strikes_almp(kind) && of_lanes)) continue;
    if (strikes_lanes(kind) ? !of_lanes : of_lanes && early) continue;
    if (again && !is_idle(moment)) continue;
    alike[{moment.way, moment.state, moment.almp}].push_back(moment);
    if (--wanted == 0) break;
  }
  return alike;
}

/// Each state and each ALMP is as likely as any other, however often it came.
std::optional<Moment> Aimer::pick_moment(const Trial& last, Kind kind) {
  const bool started = last.traffic_start != kNever;
  const Instant from = last_ ? last_->at + Duration{1} : Instant{};
  if (started && !strikes_almp(kind) && (strikes_data(kind) || dice_.chance(strikes_lanes(kind) ? 5 : 35))) {
    const std::size_t link = dice_.below(last.description.links.size());
    const Direction way = dice_.pick({Direction::kDown, Direction::kUp});
    const Duration longest = dice_.pick({300ns, 3000ns, 3000ns});
    return Moment{std::max(from, last.traffic_start) + longest * dice_.below(100) / 100, link, way};
  }
  // The rarest states follow hard on a fault.
  const std::size_t wanted =
      last_ && dice_.chance(strikes_lanes(kind) ? 40 : 75) ? dice_.pick({4U, 10U, 24U}) : last.moments.size();
  // An Idle state leaves for Detect only when it fails for the second time.
  const bool again = last_ && is_idle(*last_) && strikes_lanes(kind) && dice_.chance(75);
  const Alike alike = sort_moments(last, kind, wanted, again);
  if (alike.empty() || strikes_data(kind)) return std::nullopt;
  // Rows 3, 8 and 16 of Table 5-4 all begin with the loss of a Status{L2}, and L2 is seldom reached.
  // Rows 3 and 16 then need the loss of the Request{Active} that follows.
  const auto wanted_next = last_ && enters_l2(*last_) && strikes_almp(kind) ? wakes_from_below : enters_l2;
  const auto in_l2 =
      std::ranges::find_if(alike, [&](const auto& entry) { return wanted_next(entry.second.back()); });
  const std::vector<Moment> moments =
      in_l2 != alike.end() && dice_.chance(60) ? in_l2->second : dice_.among(alike).second;
  // The last is at the top rate.
  return strikes_lanes(kind) && dice_.chance(35) ? moments.back() : dice_.among(moments);
}

/// A time that counts from the traffic still means something when the scenario is shrunk.
Table Aimer::begin(const Shot& shot, Instant at) {
  Table table{fmt::format("fault.f{}", tables_++)};
  table.quote("link", shot.link().name).quote("kind", fault::kKindNames[raw(shot.kind)]);
  const Instant start = shot.trial->traffic_start;
  if (at < start || shot.kind == Kind::kHotAdd) return table.time("at", at.time_since_epoch());
  return table.quote("from", "traffic").time("at", at - start);
}

std::string Aimer::write(const Shot& shot) {
  Instant at = shot.moment.at;
  if (strikes_almp(shot.kind)) {
    at -= Duration{1};
  } else if (shot.kind == Kind::kWrongEcho || shot.kind == Kind::kRetimerSetsBit) {
    at = std::max(Instant{}, at - 100us);
  } else if (dice_.chance(strikes_lanes(shot.kind) ? 35 : 60)) {
    const Duration longest = dice_.pick({10ns, 100ns, 1000ns});
    at += longest * dice_.below(100) / 100;
  }
  if (shot.kind == Kind::kRequest) return request(shot, at);
  Table table = begin(shot, at);
  if (strikes_lanes(shot.kind)) {
    strike_lanes(shot, table);
  } else if (strikes_almp(shot.kind) || shot.kind == Kind::kInsertAlmp) {
    strike_almp(shot, table);
  } else if (shot.kind == Kind::kTargetRate) {
    table.set("rate", focus_ <= Focus::kTraining ? dice_.pick({"2.5", "5", "8", "16", "32"})
                                                 : dice_.pick({"8", "16", "32"}));
  } else if (shot.kind == Kind::kCorruptProtocolId || strikes_data(shot.kind)) {
    table.quote("way", way_key(shot.moment.way));
    if (shot.kind == Kind::kCorruptProtocolId) table.set("mask", dice_.pick({"0x0001", "0x0100", "0x0101"}));
    if (shot.kind == Kind::kBadLcrc) table.set("count", dice_.pick({1, 2, 6}));
  }
  return '\n' + table.text();
}

void Aimer::strike_lanes(const Shot& shot, Table& table) {
  const Kind kind = shot.kind;
  const bool of_sets = kind == Kind::kCorruptSet || kind == Kind::kDropSet;
  if (of_sets || kind == Kind::kSilence)
    table.quote("way", way_key(dice_.chance(70) ? opposite(shot.moment.way) : shot.moment.way));
  if ((of_sets || kind == Kind::kKillLane) && dice_.chance(60))
    table.set("lane", dice_.below(std::min(shot.link().dsp.offer.width, shot.link().usp.offer.width)));
  if (kind == Kind::kCapRate) table.set("rate", dice_.pick({"2.5", "8", "16"}));
  if (kind == Kind::kWrongEcho) table.quote("bits", dice_.pick({"mem", "cache", "sync_bypass"}));
  if (kind == Kind::kRetimerSetsBit)
    table.quote("bits", dice_.pick({"mld", "cache", "two_retimers_present"}));
  if (of_sets) {
    table.set("count", dice_.pick({1, 4, 20, 200, 100'000, 1'000'000}));
  } else if (kind != Kind::kHotAdd) {
    // Shorter and longer than each of the LTSSM's timeouts.
    table.quote("lasts", dice_.pick({"200ns", "20us", "3ms", "30ms", "60ms", "100ms"}));
  }
}

void Aimer::strike_almp(const Shot& shot, Table& table) {
  table.quote("way", way_key(shot.moment.way));
  if (shot.kind == Kind::kInsertAlmp) {
    table.quote("almp", wire::describe_almp(dice_.among(wire::all_almps())));
    return;
  }
  table.quote("only", wire::describe_almp(shot.moment.almp));
  if (shot.kind == Kind::kDelayAlmp) table.quote("delay", dice_.pick({"20ns", "500ns", "20us"}));
}

std::string Aimer::request(const Shot& shot, Instant at) {
  constexpr std::array kSleeps{"L1.0", "L1.1", "L1.2", "L1.3", "L2", "DAPM"};
  const char* port = dice_.pick({"both", "dsp", "usp"});
  const unsigned kind = dice_.below(20);
  if (kind < 11) {
    // Each link layer picks its own state, which leads through Table 5-2.
    const char* io = dice_.chance(20) ? "L2" : dice_.among(kSleeps);
    Table first = begin(shot, at);
    first.quote("layer", "cachemem").quote("state", dice_.chance(15) ? io : dice_.among(kSleeps));
    const Instant then = at + dice_.pick({0ns, 1000ns, 1000ns});
    last_->at = then;
    return '\n' + first.text() + '\n' + begin(shot, then).quote("layer", "io").quote("state", io).text();
  }
  Table table = begin(shot, at);
  if (kind < 15 && coverage::offers_flit_mode(shot.link())) {
    table.quote("port", port).set("width", dice_.pick({1, 2, 4, 8, 16}));
    if (dice_.chance(40)) table.set("priority", true);
  } else if (kind == 19 && focus_ <= Focus::kPower) {
    table.quote("port", "dsp").quote("state", dice_.pick({"LinkReset", "LinkDisable", "LinkError"}));
  } else {
    table.quote("port", port);
    if (dice_.chance(50)) table.quote("layer", dice_.pick({"io", "cachemem"}));
    table.quote("state",
                dice_.chance(50) ? dice_.among(kSleeps) : dice_.pick({"Active", "Active", "Retrain"}));
  }
  return '\n' + table.text();
}

}  // namespace flitlab::stimulus
