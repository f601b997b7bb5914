#include "formats/decode/kinds/cci_payloads.h"

#include <algorithm>
#include <array>

#include "base/ids.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/generic.h"
#include "wire/cci/memory_device.h"
#include "wire/cci/mld.h"

namespace flitlab::formats::decode {
namespace payloads {
namespace {

using namespace wire::cci;

/// `names` are those of the codes from 0 on.
void choice(Node& out, std::string_view field, std::size_t code,
            std::initializer_list<std::string_view> names) {
  out.text(field, code < names.size() ? std::string{std::span{names}[code]} : fmt::format("{:#x}", code));
}

void numbers(Node& out, std::string_view field, ByteView values) {
  Node& list = out.list(field);
  for (const std::uint8_t value : values) list.number({}, value);
}

void show(const Identity& identity, Node& out) {
  out.hex("vendor", identity.vendor, 4);
  out.hex("device", identity.device, 4);
  out.hex("subsystem_vendor", identity.subsystem_vendor, 4);
  out.hex("subsystem", identity.subsystem, 4);
  out.hex("serial", identity.serial);
  out.number("max_message_log2", identity.max_message_log2);
  out.number("component_type", raw(identity.type));
}

void show(const BackgroundStatus& status, Node& out) {
  out.bit("running", status.running());
  out.number("percent", status.percent());
  out.text("command", describe(status.opcode));
  out.text("result", name(status.code));
}

void show(const EventRecords& events, Node& out) {
  out.number("flags", events.flags);
  out.number("overflows", events.overflows);
  Node& list = out.list("records");
  for (const EventRecord& event : events.records) {
    Node& row = list.object({});
    row.bytes("uuid", event.type);
    choice(row, "severity", event.flags[0] % 4U, {"informational", "warning", "failure", "fatal"});
    row.number("handle", event.handle);
    row.hex("timestamp", event.timestamp);
  }
}

void show(const GetLog& request, Node& out) {
  out.bytes("uuid", request.id);
  out.number("offset", request.offset);
  out.number("length", request.length);
}

void show(const SwitchIdentity& identity, Node& out) {
  out.number("ingress_port", identity.ingress_port);
  out.number("ports", identity.ports);
  out.number("vcss", identity.vcss);
  out.number("vppbs", identity.vppbs);
  out.number("bound_vppbs", identity.bound_vppbs);
  out.number("hdm_decoders", identity.hdm_decoders);
}

void show(const GetPortState& request, Node& out) { numbers(out, "ports", request.ports); }

void show(const PortStates& states, Node& out) {
  Node& list = out.list("ports");
  for (const PortState& port : states.ports) {
    Node& row = list.object({});
    row.number("port", port.port);
    choice(row, "state", raw(port.use), {"disabled", "binding", "unbinding", "dsp", "usp"});
    choice(row, "mode", raw(port.mode), {"not-cxl", "rcd", "68b-vh", "256b", "256b-lopt", "pbr"});
    choice(row, "device", raw(port.device), {"none", "pcie", "type1", "type2", "type3", "mld"});
    choice(row, "ltssm", raw(port.ltssm),
           {"Detect", "Polling", "Configuration", "Recovery", "L0", "L0s", "L1", "L2", "Disabled", "Loopback",
            "Hot Reset"});
    row.number("width", port.width);
    row.number("max_width", port.max_width);
    row.number("speed", port.speed);
    row.number("max_speed", port.max_speed);
    row.number("lds", port.lds);
  }
}

void show(const PortControl& request, Node& out) {
  out.number("port", request.port);
  choice(out, "action", raw(request.action), {"assert-perst", "deassert-perst", "reset-ppb"});
}

void show(const GetVcsInfo& request, Node& out) {
  out.number("start_vppb", request.start);
  out.number("limit", request.limit);
  numbers(out, "vcss", request.vcss);
}

void show(const Bind& request, Node& out) {
  out.number("vcs", request.vcs);
  out.number("vppb", request.vppb);
  out.number("port", request.port);
  out.number("ld", request.ld);
}

void show(const Unbind& request, Node& out) {
  out.number("vcs", request.vcs);
  out.number("vppb", request.vppb);
  choice(out, "option", raw(request.option), {"wait-for-link-down", "managed", "surprise"});
}

void show(const LdInfo& info, Node& out) {
  out.hex("memory_size", info.memory_size);
  out.number("lds", info.lds);
  out.number("qos_capability", info.qos_capability);
}

void show_allocations(unsigned start, const std::vector<LdAllocation>& allocations, Node& out) {
  Node& list = out.list("allocations");
  for (const LdAllocation& allocation : allocations) {
    Node& row = list.object({});
    row.number("ld", start++);
    row.number("range1", allocation.range1);
    row.number("range2", allocation.range2);
  }
}

void show(const LdAllocations& answer, Node& out) {
  out.number("lds", answer.lds);
  out.number("granularity", answer.granularity);
  show_allocations(answer.start, answer.list, out);
}

void show(const SetLdAllocations& request, Node& out) { show_allocations(request.start, request.list, out); }

void show(const HealthInfo& health, Node& out) {
  out.number("health_status", health.health_status);
  out.number("media_status", health.media_status);
  out.number("additional_status", health.additional_status);
  out.number("life_used", health.life_used);
  out.real("temperature", health.temperature);
  out.number("dirty_shutdowns", health.dirty_shutdowns);
  out.number("corrected_volatile", health.corrected_volatile);
  out.number("corrected_persistent", health.corrected_persistent);
}

void show(const MediaRange& range, Node& out) {
  out.hex("address", range.address);
  out.number("lines", range.lines);
}

void show(const PoisonList& poison, Node& out) {
  out.number("flags", poison.flags);
  Node& list = out.list("records");
  for (const MediaError& error : poison.records)
    show(MediaRange{error.address, error.lines}, list.object({}));
}

template <typename Payload>
bool read(ByteView bytes, Node& out) {
  const std::optional<Payload> payload = wire::unpack<Payload>(bytes);
  if (payload) show(*payload, out);
  return payload.has_value();
}

struct Row {
  std::uint16_t opcode = 0;
  /// By Category.
  std::array<bool (*)(ByteView, Node&), 2> readers{};
};

constexpr auto kRows = std::to_array<Row>({
    {kIdentify.opcode, {nullptr, read<Identity>}},
    {kBackgroundStatus.opcode, {nullptr, read<BackgroundStatus>}},
    {kGetEventRecords.opcode, {nullptr, read<EventRecords>}},
    {kGetLog.opcode, {read<GetLog>}},
    {kGetHealthInfo.opcode, {nullptr, read<HealthInfo>}},
    {kGetPoisonList.opcode, {read<MediaRange>, read<PoisonList>}},
    {kIdentifySwitch.opcode, {nullptr, read<SwitchIdentity>}},
    {kGetPortState.opcode, {read<GetPortState>, read<PortStates>}},
    {kPortControl.opcode, {read<PortControl>}},
    {kGetVcsInfo.opcode, {read<GetVcsInfo>}},
    {kBind.opcode, {read<Bind>}},
    {kUnbind.opcode, {read<Unbind>}},
    {kGetLdInfo.opcode, {nullptr, read<LdInfo>}},
    {kGetLdAllocations.opcode, {nullptr, read<LdAllocations>}},
    {kSetLdAllocations.opcode, {read<SetLdAllocations>, read<SetLdAllocations>}},
});

}  // namespace
}  // namespace payloads

void read_cci_payload(const wire::cci::Message& message, Record& record) {
  const auto* row = std::ranges::find(payloads::kRows, message.opcode, &payloads::Row::opcode);
  const auto reader = row == payloads::kRows.end() ? nullptr : row->readers[raw(message.category)];
  if (!reader) return;
  if (Node fields; reader(message.payload, fields)) {
    record.fields.adopt("fields", std::move(fields));
  } else {
    record.warn("{} bytes are too few for this payload of {} as CXL 3.1 has it", message.payload.size(),
                wire::cci::describe(message.opcode));
  }
}

}  // namespace flitlab::formats::decode
