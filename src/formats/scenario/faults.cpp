// [fault.NAME]. A new kind is a fault::Kind, a row of kKinds, and any key of its own in fault_keys().

#include "formats/scenario/faults.h"

#include <array>

#include "formats/scenario/resolve.h"
#include "wire/ordered_set.h"

namespace flitlab::formats::scenario {
namespace {

using fault::Fault;
using FaultKind = fault::Kind;
using Link = fabric::Description::Link;

struct KindDoc {
  FaultKind kind;
  std::string_view needs;                 ///< A key that it cannot do without.
  std::array<std::string_view, 5> takes;  ///< Further keys, beside those of every kind.
  std::string_view about;

  [[nodiscard]] std::string_view name() const { return fault::kKindNames[raw(kind)]; }
  [[nodiscard]] bool has(std::string_view key) const {
    return key == needs || std::ranges::count(takes, key) > 0;
  }
};

constexpr auto kKinds = std::to_array<KindDoc>({
    {FaultKind::kCorruptSet, "", {"way", "count", "lane"}, "Ordered sets arrive invalid."},
    {FaultKind::kDropSet, "", {"way", "count", "lane"}, "Ordered sets do not arrive."},
    {FaultKind::kKillLane, "", {"lane", "lasts"}, "A lane is open, both ways."},
    {FaultKind::kCapRate, "rate", {"lasts"}, "Nothing gets through above the rate."},
    {FaultKind::kWrongEcho,
     "bits",
     {"lasts"},
     "The Upstream Port's Modified TS2 arrive with these bits flipped."},
    {FaultKind::kSilence,
     "",
     {"way", "lasts"},
     "A port sends nothing, though its receiver is still detected."},
    {FaultKind::kRetimerSetsBit,
     "bits",
     {"lasts"},
     "A retimer sets these bits in the Upstream Port's Modified TS1, or the two of presence in its Modified "
     "TS2."},
    {FaultKind::kRemove,
     "",
     {"lasts"},
     "Surprise removal of the lower part. It is hot-added when `lasts` is over."},
    {FaultKind::kHotAdd,
     "at",
     {},
     "The lower part is plugged in. The slot starts empty unless a `remove` comes first."},
    {FaultKind::kCorruptProtocolId, "mask", {"way", "count"}, "68B flits arrive with a damaged protocol ID."},
    {FaultKind::kRetrain, "", {}, "Software sets Retrain Link."},
    {FaultKind::kHotReset, "", {}, "Software asks for a Hot Reset."},
    {FaultKind::kLinkDisable,
     "",
     {"lasts"},
     "Software sets Link Disable, and clears it when `lasts` is over."},
    {FaultKind::kTargetRate, "rate", {}, "Software writes Target Link Speed, and sets Retrain Link."},
    {FaultKind::kDropAlmp, "", {"way", "count", "only"}, "ALMPs are not sent."},
    {FaultKind::kCorruptAlmp,
     "",
     {"way", "count", "only", "mask"},
     "ALMPs have bits flipped: in one of the four copies of a 68B flit, or under the CRC of a 256B flit."},
    {FaultKind::kDelayAlmp,
     "delay",
     {"way", "count", "only"},
     "ALMPs are sent late, and others may overtake them."},
    {FaultKind::kInsertAlmp, "almp", {"way"}, "A port sends an ALMP that its ARB/MUX knows nothing of."},
    {FaultKind::kRequest,
     "",
     {"port", "layer", "state", "width", "priority"},
     "A link layer asks its ARB/MUX for a `state`, or for an L0p `width`."},
    {FaultKind::kViral,
     "",
     {"way", "ld"},
     "A port signals viral, and spoils the flit that is on its way out."},
    {FaultKind::kLatePoison, "", {"way"}, "256B: a port poisons the data message under way, or the next."},
    {FaultKind::kBadLcrc,
     "",
     {"way", "count"},
     "68B: the next TLPs, replayed ones too, leave with a bad LCRC."},
    {FaultKind::kBadEcrc,
     "",
     {"way", "count"},
     "The next TLPs that have an ECRC are damaged ahead of the link layer."},
    {FaultKind::kPoisonTlp, "", {"way", "count"}, "The next TLPs that have data leave with EP set."},
    {FaultKind::kUnexpectedCompletion,
     "",
     {"way", "ld"},
     "A port sends a completion that no request awaits."},
});
static_assert(kKinds.size() == fault::kKindNames.size());

constexpr std::array<std::string_view, 6> kCommonKeys{"kind", "link", "at", "from", "on", "nth"};
constexpr std::uint32_t kPresenceBits = fault::kRetimerPresent | fault::kTwoRetimersPresent;
constexpr std::int64_t kMaxCount = 1'000'000'000'000;
constexpr std::chrono::seconds kMaxTime{100};

/// `names` spells the enumerators in their order.
template <typename Enum>
Type<Enum> enumerator(std::span<const std::string_view> names) {
  std::vector<std::pair<std::string_view, Enum>> choices;
  for (const std::string_view name : names) choices.emplace_back(name, static_cast<Enum>(choices.size()));
  return choice(choices);
}

template <typename T>
Type<T> with_default(Type<T> type, const char* text) {
  type.show = [text](const T&) { return text; };
  return type;
}

Type<std::uint32_t> training_bits() {
  std::vector<std::pair<std::string_view, std::uint32_t>> names;
  names.reserve(wire::flex::kBits.size() + 2);
  for (const auto& [name, mask] : wire::flex::kBits) names.emplace_back(name, mask);
  names.emplace_back("retimer_present", fault::kRetimerPresent);
  names.emplace_back("two_retimers_present", fault::kTwoRetimersPresent);
  const auto bit = choice(names);
  const auto bits = list(bit, 1, names.size(), "a list of " + bit.values);
  const auto read = [bit, bits](const Node& node, std::uint32_t& mask) {
    if (node.as<std::string>()) return bit.read(node, mask);
    std::vector<std::uint32_t> each;
    return bits.read(node, each).map([&] {
      for (const std::uint32_t one : each) mask |= one;
    });
  };
  return {bit.values + ", or a list of them", read, [](std::uint32_t) { return "none"; }};
}

/// As a ladder prints it, or as the number whose lowest byte is byte 0.
Type<std::uint32_t> almp() {
  const auto read = [](const Node& node, std::uint32_t& word) -> Expected<> {
    const auto* text = node.as<std::string>();
    if (text == nullptr) return integer<std::uint32_t>(0, 0xFFFF'FFFF).read(node, word);
    std::vector<std::string> names;
    for (const std::uint32_t known : wire::all_almps()) {
      word = known;
      if (lower_case(names.emplace_back(wire::describe_almp(known))) == lower_case(*text)) return {};
    }
    return node.refuse("no ALMP is called {}; {}", node.describe(), suggestion(*text, names));
  };
  return {R"(an ALMP, as in "io Request{Active}", "cachemem Status{L1.0}", "L0p Request{x4}" or 0x01810800)",
          read, [](std::uint32_t word) { return wire::describe_almp(word); }};
}

Type<wire::VlsmState> requested_state() {
  using enum wire::VlsmState;
  std::vector<std::pair<std::string_view, wire::VlsmState>> states;
  for (const auto state :
       {kActive, kL1_0, kL1_1, kL1_2, kL1_3, kDapm, kL2, kRetrain, kLinkReset, kLinkDisable, kLinkError}) {
    states.emplace_back(name(state), state);
  }
  return choice(states);
}

Keys<fault::Trigger> trigger_keys() {
  using C = fault::Trigger;
  return Keys<C>{}
      .add("at", &C::at, duration({}, kMaxTime),
           "When it fires or, with `on`, when counting begins. Polling starts at 12 ms.")
      .add("from", &C::after_traffic_starts, choice<bool>({{"power-on", false}, {"traffic", true}}),
           "What `at` counts from. `flitlab train` starts no traffic.")
      .add("on", &C::subject, optional(enumerator<fault::Subject>(fault::kSubjectNames), "by time alone"),
           "What is counted, going `way`. A Modified TS is a TS1 or TS2 too. NULL flits do not count.")
      .add("nth", &C::nth, integer<std::uint64_t>(1, kMaxCount),
           "The one that fires the fault, and is its first victim.")
      .add("only", &C::only, optional(almp(), "any ALMP"), "The one ALMP that is counted and struck.");
}

Keys<Fault> action_keys() {
  using C = Fault;
  return Keys<C>{}
      .add("kind", &C::kind, with_default(enumerator<FaultKind>(fault::kKindNames), ""),
           "See the table below.")
      .include(trigger_keys(), &C::trigger)
      .add("way", &C::way, choice<Direction>({{"up", Direction::kUp}, {"down", Direction::kDown}}),
           "The direction that is counted and struck. Up is towards the host.")
      .add("lasts", &C::lasts, optional(duration(std::chrono::nanoseconds{1}, kMaxTime), "for ever"),
           "How long the condition holds.")
      .add("count", &C::count, integer<std::uint64_t>(1, kMaxCount), "How many in a row are struck.")
      .add("lane", &C::lane, optional(integer(0, 15), "every lane"), "By the Downstream Port's numbers.")
      .add("ld", &C::ld, optional(integer(0, 15), "all, or for a completion the first"),
           "The logical device, on an MLD's link.")
      .add("rate", &C::rate, with_default(rate(), "none"), "In GT/s.")
      .add("bits", &C::bits, training_bits(), "Of a Modified TS.")
      .add("mask", &C::bits,
           with_default(integer<std::uint32_t>(1, 0xFFFF'FFFF), "the lowest bit of an ALMP's state"),
           "XORed onto the two bytes of the protocol ID, as in `0x0001`, or onto the four of an ALMP.")
      .add("almp", &C::almp, with_default(almp(), "none"), "To insert.")
      .add("delay", &C::delay, with_default(duration(std::chrono::nanoseconds{1}, kMaxTime), "none"),
           "Of each ALMP.")
      .add("port", &C::port,
           choice<fault::End>(
               {{"both", fault::End::kBoth}, {"dsp", fault::End::kDsp}, {"usp", fault::End::kUsp}}),
           "Whose link layer asks.")
      .add("layer", &C::layer,
           optional(choice<wire::VlsmId>({{"io", wire::VlsmId::kIo}, {"cachemem", wire::VlsmId::kCacheMem}}),
                    "both"),
           "Which link layer asks.")
      .add("state", &C::state, optional(requested_state(), "none"),
           "A power state is asked for whenever the link layer is idle, until traffic or a refusal ends it.")
      .add("width", &C::width, with_default(integer_among({0, 1, 2, 4, 8, 16}), "none"),
           "The least that the link layer needs from now on. 0: any will do.")
      .add("priority", &C::priority, boolean(),
           "The `width` is the most that it can bear, as when it is too hot.");
}

const KindDoc& doc_of(FaultKind kind) { return *std::ranges::find(kKinds, kind, &KindDoc::kind); }

Expected<> check_request(const Node& table, const Fault& fault) {
  using enum wire::VlsmState;
  if (fault.state.has_value() == (table.find("width") != nullptr)) {
    return table.refuse("a request needs either the key 'state' or the key 'width'");
  }
  if (fault.priority && fault.width == 0)
    return table.at("priority").refuse("priority goes with a width of 1 or more");
  if ((fault.state == kLinkReset || fault.state == kLinkDisable) && fault.port != fault::End::kDsp) {
    return table.at("state").refuse(R"(only a Downstream Port can lead the LTSSM there; add port = "dsp")");
  }
  return {};
}

/// A key that would have no effect is a mistake.
Expected<> check_keys_of_kind(const Node& table, const Fault& fault) {
  const KindDoc& doc = doc_of(fault.kind);
  for (const Node& key : table.children) {
    const bool counted_way = key.name == "way" && fault.trigger.subject;
    const bool counted_almp = key.name == "only" && fault.trigger.subject == fault::Subject::kAlmp;
    if (!doc.has(key.name) && !counted_way && !counted_almp &&
        std::ranges::count(kCommonKeys, key.name) == 0) {
      return key.refuse("a \"{}\" fault takes no '{}'", doc.name(), key.name);
    }
  }
  if (!doc.needs.empty() && !table.find(doc.needs)) {
    return table.refuse("a \"{}\" fault needs the key '{}'", doc.name(), doc.needs);
  }
  if (table.find("nth") && !fault.trigger.subject) {
    return table.at("nth").refuse(R"(there is nothing to count; add a key such as on = "ts2")");
  }
  if (fault.kind == FaultKind::kHotAdd && fault.trigger.subject) {
    return table.at("on").refuse("an empty slot carries nothing to count; a hot-add goes by 'at' alone");
  }
  if (fault.kind == FaultKind::kWrongEcho && (fault.bits & kPresenceBits) != 0) {
    return table.at("bits").refuse("the presence of retimers is not echoed");
  }
  if (fault.kind == FaultKind::kCorruptProtocolId && fault.bits > 0xFFFF) {
    return table.at("mask").refuse("a protocol ID has 16 bits");
  }
  if (fault.kind == FaultKind::kHotAdd && fault.trigger.after_traffic_starts) {
    return table.at("from").refuse("traffic waits for a hot-add, which therefore counts from power-on");
  }
  return fault.kind == FaultKind::kRequest ? check_request(table, fault) : Expected<>{};
}

Expected<> check_against(const fabric::Description& description, const Link& link, const Node& table,
                         const Fault& fault) {
  const bool to_device = link.usp.kind == fabric::Description::Kind::kDevice;
  if (fault.ld &&
      *fault.ld >= (to_device ? description.devices[link.usp.part].config.logical_devices.value_or(0) : 0)) {
    return table.at("ld").refuse("link '{}' leads to no logical device {}", link.name, *fault.ld);
  }
  const unsigned wired = std::min(link.dsp.offer.width, link.usp.offer.width);
  if (fault.lane && *fault.lane >= wired) {
    return table.at("lane").refuse("link '{}' is x{}, so it has no lane {}", link.name, wired, *fault.lane);
  }
  const bool flit256 =
      link.dsp.offer.flit != phy::FlitFormat::k68 && link.usp.offer.flit != phy::FlitFormat::k68;
  if (fault.kind == FaultKind::kRequest && !fault.state && !flit256) {
    return table.at("width").refuse("link '{}' has 68B flits, and L0p needs 256B ones", link.name);
  }
  if (fault.kind == FaultKind::kLatePoison && !flit256) {
    return table.at("kind").refuse("link '{}' has 68B flits, and this fault needs 256B ones", link.name);
  }
  if (fault.kind == FaultKind::kBadLcrc && flit256) {
    return table.at("kind").refuse("link '{}' has 256B flits, whose TLPs have no LCRC", link.name);
  }
  if (fault.kind == FaultKind::kRetimerSetsBit && link.channel.retimers.empty()) {
    return table.at("kind").refuse("link '{}' has no retimer; give it retimers = [{{}}]", link.name);
  }
  return {};
}

Expected<Link*> find_link(const Named<Draft::Fault>& fault, std::vector<Link>& links) {
  const std::optional<Reference>& wanted = fault.value.link;
  if (!wanted && links.size() == 1) return &links.front();
  if (!wanted) return fault.node->refuse("the key 'link' is missing, and the scenario has several");
  std::vector<std::string> names;
  for (Link& link : links) {
    if (link.name == wanted->name) return &link;
    names.push_back(link.name);
  }
  return wanted->node->refuse("no link is called {}; {}", wanted->node->describe(),
                              suggestion(wanted->name, names));
}

}  // namespace

Keys<Draft::Fault> fault_keys() {
  using C = Draft::Fault;
  return Keys<C>{}
      .add("link", &C::link, optional(name_of("a link"), "the only one"),
           "As the results name it: `down2` for one link of a counted device.")
      .include(action_keys(), &C::fault);
}

std::string fault_kinds_reference() {
  std::string text = "\n| Kind | What happens | Needs | Also takes |\n|---|---|---|---|\n";
  const auto code = [](std::span<const std::string_view> keys) {
    std::string words;
    for (const std::string_view key : keys) {
      if (!key.empty()) words += fmt::format("{}`{}`", words.empty() ? "" : ", ", key);
    }
    return words;
  };
  for (const KindDoc& doc : kKinds) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", doc.name(), doc.about, code({&doc.needs, 1}),
                        code(doc.takes));
  }
  return text;
}

Expected<> resolve_faults(const Draft& draft, fabric::Description& description) {
  for (const Named<Draft::Fault>& named : draft.faults) {
    const Fault& fault = named.value.fault;
    const Expected<> done = check_keys_of_kind(*named.node, fault)
                                .and_then([&] { return find_link(named, description.links); })
                                .and_then([&](Link* link) {
                                  return check_against(description, *link, *named.node, fault).map([&] {
                                    link->channel.faults.push_back(fault);
                                  });
                                });
    if (!done) return done;
  }
  return {};
}

}  // namespace flitlab::formats::scenario
