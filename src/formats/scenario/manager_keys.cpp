#include <array>
#include <bit>

#include "base/ids.h"
#include "formats/opcode.h"
#include "formats/quantity.h"
#include "formats/scenario/limits.h"
#include "formats/scenario/manager_draft.h"
#include "switch/mem/mrd.h"
#include "wire/ld_id.h"

namespace flitlab::formats::scenario {
namespace {

using namespace std::chrono_literals;

struct OperationKeys {
  std::string_view name;
  std::string_view required;  // Each key has a space on either side.
  std::string_view allowed;
};

constexpr std::string_view kScheduleKeys = " operation at after repeat expect_refusal deadline ";
/// In the order of ManagerDraft::Operation.
constexpr auto kOperations = std::to_array<OperationKeys>({
    {"identify", "", " switch "},
    {"ports", "", " switch "},
    {"assert_perst", " device ", ""},
    {"deassert_perst", " device ", ""},
    {"reset_port", " device ", ""},
    {"vcs", "", " switch "},
    {"bind", " device host ", " vppb "},
    {"unbind", " device host ", " vppb mode "},
    {"show_ld", " device ", ""},
    {"set_ld", " device sizes ", ""},
    {"show_qos", " device ", ""},
    {"set_qos", " device ",
     " allocated limits egress_congestion throughput_reduction moderate_percent severe_percent "
     "sample_interval "
     "req_cmp_basis collection_interval "},
    {"list_mrds", "", " switch host "},
    {"set_mrds", " mrds ", " region "},
    {"remove_mrds", " mrds ", " region "},
    {"registers", " accesses ", " switch host "},
    {"health", "", " switch "},
    {"events", "", " switch clear "},
    {"reset", "", " switch keep_links "},
    {"raw", " opcode ", " switch device payload "},
});
static_assert(kOperations.size() == raw(ManagerDraft::Operation::kRaw) + 1U);

/// With another default in the reference. Empty text makes the key required.
template <typename T>
Type<T> shown_as(Type<T> type, const char* fallback) {
  type.show = [fallback](const T&) { return fallback; };
  return type;
}

Type<ManagerDraft::Operation> operation_type() {
  std::vector<std::pair<std::string_view, ManagerDraft::Operation>> choices;
  choices.reserve(kOperations.size());
  for (const OperationKeys& keys : kOperations)
    choices.emplace_back(keys.name, static_cast<ManagerDraft::Operation>(choices.size()));
  return shown_as(choice(choices), "");
}

Type<wire::cci::Code> refusal_type() {
  using Code = wire::cci::Code;
  std::vector<std::pair<std::string_view, Code>> choices;
  for (unsigned code = raw(Code::kInvalidInput); code <= raw(Code::kAbortNotSupported); ++code)
    choices.emplace_back(name(static_cast<Code>(code)), static_cast<Code>(code));
  Type<Code> type = choice(choices);
  type.values = R"(the name of a return code, as in "Invalid Input" or "Busy")";
  return type;
}

/// A multiple of `unit`, or a power of two from `unit` up. It is never rounded.
Type<std::uint64_t> exact_size(std::uint64_t unit, bool power_of_two) {
  return scalar<std::uint64_t>(
      fmt::format(R"({} "{}" up to "1PiB")", power_of_two ? "a power of two from" : "a multiple of",
                  format_bytes(unit)),
      [=](const Node& node) {
        const auto* text = node.as<std::string>();
        const std::uint64_t bytes = text ? parse_exact_bytes(*text).value_or(1)
                                         : static_cast<std::uint64_t>(whole_number(node).value_or(1));
        const bool fits = bytes % unit == 0 && bytes <= kPiB && (!power_of_two || std::has_single_bit(bytes));
        return fits ? std::optional{bytes} : std::nullopt;
      },
      [](std::uint64_t bytes) { return fmt::format("`{}`", bytes); });
}

Type<std::vector<Reference>> one_or_more_switches() {
  auto type = list(name_of("a switch"), 1, kMaxParts, "the name of a switch, or a list of them");
  type.read = [read = type.read](const Node& node, std::vector<Reference>& names) {
    return node.as<std::string>() ? name_of("a switch").read(node, names.emplace_back()) : read(node, names);
  };
  return shown_as(type, "all below the manager's host");
}

Type<std::uint16_t> opcode_type() {
  auto type = integer<std::uint16_t>(0, 0xFFFF);
  type.values += R"(, or text as in "5100h")";
  type.read = [read = type.read](const Node& node, std::uint16_t& opcode) -> Expected<> {
    const auto* text = node.as<std::string>();
    if (text == nullptr) return read(node, opcode);
    const Expected<std::uint16_t> parsed = parse_opcode(*text);
    if (!parsed) return node.refuse("{}", parsed.error().cause);
    opcode = *parsed;
    return {};
  };
  return shown_as(type, "none");
}

Type<Bytes> payload_type() {
  return scalar<Bytes>(
      fmt::format(R"(up to {} bytes in hex, as in "01 ff")", mgmt::client::kMaxRawPayload),
      [](const Node& node) {
        const auto bytes = node.as<std::string>() ? parse_hex_bytes(*node.as<std::string>()) : std::nullopt;
        return bytes && bytes->size() <= mgmt::client::kMaxRawPayload ? bytes : std::nullopt;
      },
      [](const Bytes&) { return "none"; });
}

Keys<ManagerDraft::Mrd> changed_mrd_keys() {
  using C = ManagerDraft::Mrd;
  constexpr std::uint64_t kLeast = std::uint64_t{1} << sw::Mrd::kMinExponent;
  return Keys<C>{}
      .add("region", &C::region, optional(name_of("a region"), "the step's"), R"(One with `map = "mrd"`.)")
      .add("offset", &C::offset, exact_size(kLeast, false), "Of its base, from the start of the region.")
      .add("size", &C::size, optional(exact_size(kLeast, true), "that of the region's MRD at this offset"),
           "What it maps.")
      .add("target", &C::target, optional(name_of("a device"), "the first"), "One of the region's targets.")
      .add("target_base", &C::target_base, optional(exact_size(kLeast, false), "its `offset`"),
           "Where it lies in the target.")
      .add("writable", &C::writable, boolean(), "False: a write is dropped, as an access violation.")
      .add("secure", &C::secure, boolean(), "Only a `trusted` host gets through.")
      .add("cacheable", &C::cacheable, boolean(),
           "False: the forwarded request says that the host keeps no copy.");
}

Keys<ManagerDraft::Access> access_keys() {
  using C = ManagerDraft::Access;
  using Space = wire::cci::RegisterAccess::Space;
  const auto dword = integer<std::uint32_t>(0, 0xFFFF'FFFF);
  return Keys<C>{}
      .add("vppb", &C::vppb, optional(integer<std::uint8_t>(0, 254), "the upstream port"),
           "Whose register it is.")
      .add("space", &C::space,
           choice<Space>({{"config", Space::kConfiguration}, {"component", Space::kComponent}}),
           "Configuration space, or the component registers.")
      .add("offset", &C::offset, dword, "Of the DWORD, in bytes.")
      .add("value", &C::value, optional(dword, "a read"), "What to write.");
}

Keys<mgmt::client::op::Qos> step_qos_keys() {
  using C = mgmt::client::op::Qos;
  constexpr const char* kKept = "unchanged";
  const auto byte = integer<std::uint8_t>(0, 255);
  const auto fractions =
      shown_as(list(byte, 1, wire::kMaxLogicalDevices, "a list of 256ths, from 0 to 255"), kKept);
  return Keys<C>{}
      .add("allocated", &C::allocated, fractions,
           "`set_qos`: each logical device's allocated bandwidth, from `device` on.")
      .add("limits", &C::limits, fractions, "`set_qos`: each one's bandwidth limit.")
      .add("egress_congestion", &C::egress_congestion, optional(boolean(), kKept),
           "`set_qos`: enables Egress Port Congestion.")
      .add("throughput_reduction", &C::throughput_reduction, optional(boolean(), kKept),
           "`set_qos`: enables Temporary Throughput Reduction.")
      .add("moderate_percent", &C::moderate_percent, optional(byte, kKept),
           "`set_qos`: Egress Moderate Percentage.")
      .add("severe_percent", &C::severe_percent, optional(byte, kKept),
           "`set_qos`: Egress Severe Percentage.")
      .add("sample_interval", &C::sample_interval, optional(byte, kKept),
           "`set_qos`: Backpressure Sample Interval, in nanoseconds.")
      .add("req_cmp_basis", &C::req_cmp_basis, optional(integer<std::uint16_t>(0, 65535), kKept),
           "`set_qos`: ReqCmpBasis.")
      .add("collection_interval", &C::collection_interval, optional(byte, kKept),
           "`set_qos`: Completion Collection Interval, in nanoseconds.");
}

Type<std::uint64_t> repetitions() { return integer<std::uint64_t>(1, 1'000'000'000); }

Keys<fabric::ManagerConfig::Schedule> schedule_keys() {
  using C = fabric::ManagerConfig::Schedule;
  return Keys<C>{}
      .add("at", &C::at, optional(duration({}, 100s), "when the step before has ended"),
           "It begins no sooner than this after the traffic has started.")
      .add("after", &C::after, duration({}, 100s), "A pause before each run of it.")
      .add("repeat", &C::repeat, repetitions(), "Runs of it in a row.")
      .add("expect_refusal", &C::expect_refusal, optional(refusal_type(), "it must succeed"),
           "It must be refused with this.")
      .add("deadline", &C::deadline, optional(duration(1ns, 100s), "the manager's"),
           "From its first request to its last answer.");
}

Keys<ManagerDraft::Step> step_keys() {
  using C = ManagerDraft::Step;
  using Mode = wire::cci::Unbind::Option;
  return Keys<C>{}
      .add("operation", &C::operation, operation_type(), "[What it does](fm.md#operations).")
      .include(schedule_keys(), &C::schedule)
      .add("switch", &C::switches, one_or_more_switches(), "Whom to ask, where no device or region tells.")
      .add("device", &C::device, optional(name_of("a device"), "none"),
           "A device or a logical device on a switch. `raw` tunnels to it.")
      .add("host", &C::host,
           optional(name_of("a host"), "all for `list_mrds`, the manager's for `registers`"),
           "Whose virtual switch it concerns.")
      .add("vppb", &C::vppb, optional(integer<std::uint8_t>(0, 255), "the device's own, or a spare one"),
           "`bind`, `unbind`: the vPPB ID.")
      .add(
          "mode", &C::mode,
          choice<Mode>(
              {{"managed", Mode::kManaged}, {"surprise", Mode::kSurprise}, {"wait", Mode::kWaitForLinkDown}}),
          "`unbind`: a managed or a surprise hot-remove, or a wait for the host to take the link down.")
      .add("sizes", &C::sizes,
           shown_as(list(exact_size(std::uint64_t{256} << 20U, false), 1, wire::kMaxLogicalDevices,
                         R"(sizes, as in ["1GiB", "256MiB"])"),
                    "none"),
           "`set_ld`: of each logical device, from `device` on.")
      .include(step_qos_keys(), &C::qos)
      .add("region", &C::region, optional(name_of("a region"), "none"), "Of those `mrds` that name none.")
      .add("mrds", &C::mrds,
           shown_as(list(table(changed_mrd_keys()), 1, sw::MrdTable::kMaxSize,
                         R"(tables, as in [{ offset = 0, target = "mem1" }])"),
                    "none"),
           "`set_mrds`, `remove_mrds`: they change together. One to remove has only `region` and `offset`.")
      .add("accesses", &C::accesses,
           shown_as(list(table(access_keys()), 1, kMaxParts, "tables, as in [{ offset = 0 }]"), "none"),
           "`registers`: reads and writes, in order.")
      .add("clear", &C::clear, boolean(), "`events`: clears what it reads.")
      .add("keep_links", &C::keep_links, boolean(), "`reset`: the links stay up.")
      .add("opcode", &C::opcode, opcode_type(), "`raw`: the command.")
      .add("payload", &C::payload, payload_type(), "`raw`: its input.");
}

Keys<fabric::ManagerConfig::Settings> manager_settings_keys() {
  using C = fabric::ManagerConfig::Settings;
  return Keys<C>{}
      .add("at", &C::at, duration({}, 100s), "When it begins, after the traffic has started.")
      .add("repeat", &C::repeat, repetitions(), "Times that it goes through its steps.")
      .add("timeout", &C::timeout, duration(1ns, 100s), "For the answer to a command.")
      .add("background_timeout", &C::background_timeout, duration(1ns, 100s),
           "For a background command to end, and for the fabric to come back from a reset.")
      .add("deadline", &C::deadline, optional(duration(1ns, 100s), "none"),
           "An operation that takes longer fails the run.")
      .add("compact_management", &C::compact, boolean(),
           "Not standard: it probes each switch, and sends Get Device ID, Set MRD and Get MRD as compact "
           "messages.")
      .add("compact_vendor_id", &C::compact_vendor, integer<std::uint16_t>(0, 0xFFFE), "Of those messages.");
}

}  // namespace

Keys<ManagerDraft> manager_keys() {
  using C = ManagerDraft;
  return Keys<C>{}
      .add("host", &C::host, name_of("a host"), "Through whose root ports it reaches the switches.")
      .include(manager_settings_keys(), &C::settings)
      .add("steps", &C::steps,
           list(table(step_keys()), 1, kMaxParts, R"(tables, as in [{ operation = "health" }])"),
           "Its operations, one after another. The first that fails stops it.");
}

std::string_view operation_name(ManagerDraft::Operation operation) {
  return kOperations[raw(operation)].name;
}

Expected<> check_step_keys(const Node& step, ManagerDraft::Operation operation) {
  const OperationKeys& keys = kOperations[raw(operation)];
  const std::string known = fmt::format("{}{}{}", kScheduleKeys, keys.required, keys.allowed);
  for (const Node& key : step.children) {
    if (known.find(fmt::format(" {} ", key.name)) == std::string::npos)
      return key.refuse(R"(the operation "{}" has no use for this)", keys.name);
  }
  for (std::string_view rest = keys.required; rest.size() > 1;) {
    const std::string_view key = rest.substr(1, rest.find(' ', 1) - 1);
    if (!step.find(key)) return step.refuse(R"(the operation "{}" needs the key '{}')", keys.name, key);
    rest.remove_prefix(key.size() + 1);
  }
  const auto sets = [&](const Node& key) {
    return keys.allowed.find(fmt::format(" {} ", key.name)) != std::string::npos;
  };
  if (operation == ManagerDraft::Operation::kSetQos && std::ranges::none_of(step.children, sets))
    return step.refuse("it has nothing to set; expected any of:{}",
                       keys.allowed.substr(0, keys.allowed.size() - 1));
  return {};
}

}  // namespace flitlab::formats::scenario
