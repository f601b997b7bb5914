#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "wire/cci/command.h"
#include "wire/layout.h"

// The FM API's commands for a switch, and its event records (CXL 3.1 §7.6.7.1 to §7.6.7.3, §7.6.8).

namespace flitlab::wire::cci {

inline constexpr Command kIdentifySwitch{0x5100, "Identify Switch Device", by::kSwitch};
inline constexpr Command kGetPortState{0x5101, "Get Physical Port State", by::kSwitch};
inline constexpr Command kPortControl{0x5102, "Physical Port Control", by::kSwitch, effect::kConfig,
                                      over::kManager};
inline constexpr Command kPpbConfig{0x5103, "Send PPB CXL.io Configuration Request", by::kSwitch,
                                    effect::kConfig, over::kManager};
inline constexpr Command kGetSecretState{0x5104, "Get Domain Validation SV State", by::kSwitch, 0,
                                         over::kMailbox};
inline constexpr Command kSetSecret{0x5105, "Set Domain Validation SV", by::kSwitch, effect::kConfig,
                                    over::kMailbox};
inline constexpr Command kGetVcsSecretState{0x5106, "Get VCS Domain Validation SV State", by::kSwitch, 0,
                                            over::kManager};
inline constexpr Command kGetSecret{0x5107, "Get Domain Validation SV", by::kSwitch, 0, over::kManager};
inline constexpr Command kGetVcsInfo{0x5200, "Get Virtual CXL Switch Info", by::kSwitch, 0, over::kManager};
inline constexpr Command kBind{0x5201, "Bind vPPB", by::kSwitch, effect::kConfig | effect::kBackground,
                               over::kManager};
inline constexpr Command kUnbind{0x5202, "Unbind vPPB", by::kSwitch, effect::kConfig | effect::kBackground,
                                 over::kManager};
inline constexpr Command kGenerateAer{0x5203, "Generate AER Event", by::kSwitch, 0, over::kManager};
inline constexpr Command kTunnel{0x5300, "Tunnel Management Command", by::kSwitch | by::kMld, 0,
                                 over::kManager};
inline constexpr Command kLdConfig{0x5301, "Send LD CXL.io Configuration Request", by::kSwitch,
                                   effect::kConfig, over::kManager};
inline constexpr Command kLdMemory{0x5302, "Send LD CXL.io Memory Request", by::kSwitch, effect::kConfig,
                                   over::kManager};

inline constexpr std::array kFmApiCommands{
    kIdentifySwitch, kGetPortState,      kPortControl, kPpbConfig,  kGetSecretState,
    kSetSecret,      kGetVcsSecretState, kGetSecret,   kGetVcsInfo, kBind,
    kUnbind,         kGenerateAer,       kTunnel,      kLdConfig,   kLdMemory};

// Physical switch.

struct SwitchIdentity {
  std::uint8_t ingress_port = 0;
  std::uint8_t ports = 0;  ///< One more than the highest port ID.
  std::uint8_t vcss = 0;
  std::array<std::uint8_t, 32> active_ports{};  ///< A bit for each ID.
  std::array<std::uint8_t, 32> active_vcss{};
  std::uint16_t vppbs = 0;
  std::uint16_t bound_vppbs = 0;
  std::uint8_t hdm_decoders = 0;
  void layout(auto& io) {
    io(ingress_port, Reserved{1}, ports, vcss, active_ports, active_vcss, vppbs, bound_vppbs, hdm_decoders);
  }
};

struct GetPortState {
  std::vector<std::uint8_t> ports;
  void layout(auto& io) { io(count<std::uint8_t>(ports), ports); }
};

struct PortState {
  static constexpr std::size_t kBytes = 16;
  enum class Use : std::uint8_t { kDisabled, kBinding, kUnbinding, kDsp, kUsp, kInvalid = 0xF };
  enum class Mode : std::uint8_t { kNotCxl, kRcd, k68bVh, k256b, k256bLatencyOptimized, kPbr };
  enum class Device : std::uint8_t { kNone, kPcie, kType1, kType2, kType3, kMld };
  enum class Ltssm : std::uint8_t {
    kDetect,
    kPolling,
    kConfiguration,
    kRecovery,
    kL0,
    kL0s,
    kL1,
    kL2,
    kDisabled,
    kLoopback,
    kHotReset
  };
  // Flags.
  static constexpr std::uint16_t kLaneReversal = 1;
  static constexpr std::uint16_t kPerst = 2;
  static constexpr std::uint16_t kPresent = 4;

  std::uint8_t port = 0;
  Use use = Use::kDisabled;
  Mode mode = Mode::kNotCxl;
  Device device = Device::kNone;
  std::uint8_t supported_modes = 0;  ///< Bit 0 is for Mode::kRcd, and so on.
  std::uint8_t max_width = 0;
  std::uint8_t width = 0;
  std::uint8_t supported_speeds = 0;  ///< Bit 0 is for 2.5 GT/s.
  std::uint8_t max_speed = 0;         ///< 1 is 2.5 GT/s, and 6 is 64.
  std::uint8_t speed = 0;
  Ltssm ltssm = Ltssm::kDetect;
  std::uint8_t first_lane = 0;
  std::uint16_t flags = 0;
  std::uint8_t lds = 0;
  void layout(auto& io) {
    io(port, use, mode, Reserved{1}, device, supported_modes, max_width, width, supported_speeds, max_speed,
       speed, ltssm, first_lane, flags, lds);
  }
  bool operator==(const PortState&) const = default;
};

struct PortStates {
  std::vector<PortState> ports;
  void layout(auto& io) { io(count<std::uint8_t>(ports), Reserved{3}, ports); }
};

struct PortControl {
  enum class Action : std::uint8_t { kAssertPerst, kDeassertPerst, kResetPpb };
  std::uint8_t port = 0;
  Action action = Action::kResetPpb;
  void layout(auto& io) { io(port, action); }
};

/// The first DWORD of both configuration requests.
namespace config_request {
inline constexpr Field kPort{"PPB ID", 0, 8};
inline constexpr Field kRegister{"Register Number", 8, 12};  ///< With the extended one. It counts DWORDs.
inline constexpr Field kByteEnables{"First Dword Byte Enable", 20, 4};
inline constexpr Field kWrite{"Transaction Type", 31, 1};
}  // namespace config_request

/// Its answer is the DWORD read.
struct PpbConfig {
  std::uint32_t request = 0;
  std::uint32_t data = 0;
  void layout(auto& io) { io(request, data); }
};

// Virtual switch.

struct GetVcsInfo {
  std::uint8_t start = 0;  ///< Of the vPPBs.
  std::uint8_t limit = 0;
  std::vector<std::uint8_t> vcss;
  void layout(auto& io) { io(start, limit, count<std::uint8_t>(vcss), vcss); }
};

struct VppbInfo {
  static constexpr std::uint8_t kNone = 0xFF;
  enum class Status : std::uint8_t { kUnbound, kChanging, kPort, kLd };
  Status status = Status::kUnbound;
  std::uint8_t port = 0;
  std::uint8_t ld = kNone;
  void layout(auto& io) { io(status, port, ld, Reserved{1}); }
};

/// The answer to Get Virtual CXL Switch Info is a count, three reserved bytes, and for each VCS one of these
/// and then those of its vPPBs that were asked for.
struct VcsInfo {
  enum class State : std::uint8_t { kDisabled, kEnabled, kInvalid = 0xFF };
  std::uint8_t vcs = 0;
  State state = State::kEnabled;
  std::uint8_t usp = 0;
  std::uint8_t vppbs = 0;  ///< All that it has.
  void layout(auto& io) { io(vcs, state, usp, vppbs); }
};

struct Bind {
  static constexpr std::uint16_t kWholePort = 0xFFFF;
  std::uint8_t vcs = 0;
  std::uint8_t vppb = 0;
  std::uint8_t port = 0;
  std::uint16_t ld = kWholePort;
  void layout(auto& io) { io(vcs, vppb, port, Reserved{1}, ld); }
};

struct Unbind {
  enum class Option : std::uint8_t { kWaitForLinkDown, kManaged, kSurprise };
  std::uint8_t vcs = 0;
  std::uint8_t vppb = 0;
  Option option = Option::kManaged;
  void layout(auto& io) { io(vcs, vppb, option); }
};

struct GenerateAer {
  static constexpr Field kBit{"AER Status Bit", 0, 5};
  static constexpr Field kUncorrectable{"Severity", 31, 1};
  std::uint8_t vcs = 0;
  std::uint8_t vppb = 0;  ///< 0 is the upstream port, and the others follow.
  std::uint32_t error = 0;
  std::array<std::uint32_t, 8> header{};
  void layout(auto& io) { io(vcs, vppb, Reserved{2}, error, header); }
};

// MLD port.

struct Tunnel {
  enum class Target : std::uint8_t { kPortOrLd, kLdPool };
  std::uint8_t id = 0;
  Target target = Target::kPortOrLd;
  Bytes request;
  void layout(auto& io) { io(id, target, count<std::uint16_t>(request), request); }
};

struct Tunnelled {
  static constexpr std::size_t kHeaderBytes = 4;
  Bytes response;
  void layout(auto& io) { io(count<std::uint16_t>(response), Reserved{2}, response); }
};

/// Its answer is the DWORD read.
struct LdConfig {
  std::uint32_t request = 0;
  std::uint16_t ld = 0;
  std::uint32_t data = 0;
  void layout(auto& io) { io(request, ld, Reserved{2}, data); }
};

struct LdMemory {
  static constexpr Field kPort{"Port ID", 0, 8};
  static constexpr Field kFirstBe{"First Dword Byte Enable", 20, 4};
  static constexpr Field kLastBe{"Last Dword Byte Enable", 24, 4};
  static constexpr Field kWrite{"Transaction Type", 31, 1};
  std::uint32_t request = 0;
  std::uint16_t ld = 0;
  std::uint16_t length = 0;
  std::uint64_t address = 0;
  Bytes data;
  void layout(auto& io) { io(request, ld, length, address, Rest{data}); }
};

struct LdMemoryRead {
  Bytes data;
  void layout(auto& io) { io(count<std::uint16_t>(data), Reserved{2}, data); }
};

// The data of event records.

struct PhysicalSwitchEvent {
  static constexpr Uuid kUuid = uuid("77cf9271-9c02-470b-9fe4-bc7b75f2da97");
  enum class Type : std::uint8_t { kLinkStateChange, kSlotStatusUpdate };
  std::uint8_t port = 0;
  Type type = Type::kLinkStateChange;
  std::uint16_t slot_status = 0;
  PortState state;
  /// The state's port ID falls on a reserved byte.
  void layout(auto& io) { io(port, type, slot_status, state); }
};

struct VcsEvent {
  static constexpr Uuid kUuid = uuid("40d26425-3396-4c4d-a5da-3d47263af425");
  enum class Type : std::uint8_t {
    kBindingChange,
    kSecondaryBusReset,
    kLinkControlUpdate,
    kSlotControlUpdate
  };
  std::uint8_t vcs = 0;
  std::uint8_t vppb = 0;
  Type type = Type::kBindingChange;
  VppbInfo binding;
  std::uint16_t link_control = 0;
  std::uint16_t slot_control = 0;
  void layout(auto& io) {
    io(vcs, vppb, type, binding.status, binding.port, binding.ld, link_control, slot_control);
  }
};

struct MldPortEvent {
  static constexpr Uuid kUuid = uuid("8dc44363-0c96-4710-b7bf-04bb99534c3f");
  enum class Type : std::uint8_t { kCorrectable, kNonFatal, kFatal };
  Type type = Type::kCorrectable;
  std::uint8_t port = 0;
  std::array<std::uint8_t, 8> message{};  ///< The first of its header.
  void layout(auto& io) { io(type, port, Reserved{2}, message); }
};

}  // namespace flitlab::wire::cci
