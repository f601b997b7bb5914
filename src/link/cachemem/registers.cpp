#include "link/cachemem/registers.h"

#include <algorithm>

#include "base/field.h"

namespace flitlab::cachemem {
namespace {

using regs::PortRegister;

// Capability.
constexpr Field kVersionSupported{"CXL Link Version Supported", 0, 4};
constexpr Field kVersionReceived{"CXL Link Version Received", 4, 4};
constexpr Field kWrapSupported{"LLR Wrap Value Supported", 8, 8};
constexpr Field kWrapReceived{"LLR Wrap Value Received", 16, 8};
constexpr Field kNumRetryReceived{"NUM_Retry_Received", 24, 5};
constexpr Field kNumPhyReinitReceived{"NUM_Phy_Reinit_Received", 29, 5};
constexpr Field kWrPtrReceived{"Wr_Ptr_Received", 34, 8};
constexpr Field kEseqReceived{"Echo_Eseq_Received", 42, 8};
constexpr Field kNumFreeBufReceived{"Num_Free_Buf_Received", 50, 8};
constexpr Field kNoLlReset{"No_LL_Reset_Support", 58, 1};
// Control and Status.
constexpr Field kInitStall{"LL_Init_Stall", 1, 1};
constexpr Field kCreditStall{"LL_Crd_Stall", 2, 1};
constexpr Field kInitState{"INIT_State", 3, 2};
constexpr Field kBufferConsumed{"LL_Retry_Buffer_Consumed", 5, 8};
enum InitState : std::uint8_t { kNotReadyForInit, kParamExchange, kCreditReturnStall, kInitDone };
// Ack Timer Control.
constexpr Field kAckForceThreshold{"Ack Force Threshold", 0, 8};
constexpr Field kFlushRetimer{"Ack or CRD Flush Retimer", 8, 10};
// Defeature.
constexpr Field kMdhDisable{"MDH Disable", 0, 1};

/// Below these, the standard leaves the behaviour undefined. We hold the value there.
constexpr unsigned kLeastWrapValue = 22;
constexpr unsigned kLeastAckForceThreshold = 0x10;
constexpr unsigned kLeastFlushRetimer = 0x20;

constexpr Field credit_field(unsigned type) { return {"Credits", 10 * type, 10}; }

std::uint64_t put(const Field& field, std::uint64_t value) {
  return field.of<std::uint64_t>(std::min(value, field.max()));
}
std::uint64_t flag(const Field& field, bool set) { return put(field, set ? 1 : 0); }

std::uint64_t credit_register(const Credits& credits) {
  std::uint64_t value = 0;
  for (unsigned type = 0; type < wire::kCreditClasses; ++type)
    value |= put(credit_field(type), credits[type]);
  return value;
}

std::uint64_t capability(const Settings& settings, const LinkLayer::Heard& heard) {
  return put(kVersionSupported, settings.interconnect_version) |
         put(kWrapSupported, settings.llr_wrap_value) |
         put(kVersionReceived, wire::init_param::kInterconnectVersion.get(heard.init_param)) |
         put(kWrapReceived, wire::init_param::kLlrWrapValue.get(heard.init_param)) |
         put(kNumRetryReceived, wire::retry_req::kNumRetry.get(heard.retry_req)) |
         put(kNumPhyReinitReceived, wire::retry_req::kNumPhyReinit.get(heard.retry_req)) |
         put(kWrPtrReceived, wire::retry_ack::kWrPtr.get(heard.retry_ack)) |
         put(kEseqReceived, wire::retry_ack::kEseq.get(heard.retry_ack)) |
         put(kNumFreeBufReceived, wire::retry_ack::kNumFreeBuf.get(heard.retry_ack)) | flag(kNoLlReset, true);
}

InitState init_state(const Status& status, LinkLayer::Stalls stalls) {
  if (!status.init_sent) return kNotReadyForInit;
  if (!status.initialized) return kParamExchange;
  return stalls.credits ? kCreditReturnStall : kInitDone;
}

/// Registers have 64 bits, and are listed low half first.
bool is_high_half(PortRegister which) {
  return (raw(which) - raw(PortRegister::kCxlLinkCapabilityLow)) % 2 != 0;
}
PortRegister low_half(PortRegister which) {
  return static_cast<PortRegister>(raw(which) - (is_high_half(which) ? 1 : 0));
}
unsigned shift_of(PortRegister which) { return is_high_half(which) ? 32 : 0; }

template <typename Layer>
Status common_status(const Layer& layer) {
  Status status{.init_sent = layer.init_sent(), .initialized = layer.initialized()};
  for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
    status.owed[type] = layer.credit_return().owed(type);
    status.held[type] = layer.packer().credits(type);
  }
  return status;
}

}  // namespace

Status status_of(const LinkLayer& layer) {
  Status status = common_status(layer);
  status.heard = layer.heard();
  status.retry_buffer_consumed = layer.retry_buffer().consumed();
  return status;
}

Status status_of(const LinkLayer256& layer) { return common_status(layer); }

std::uint32_t Registers::read(PortRegister which, const Status& status) const {
  return static_cast<std::uint32_t>(read_whole(low_half(which), status) >> shift_of(which));
}

void Registers::write(PortRegister which, std::uint32_t value, std::uint32_t mask) {
  const std::uint64_t kept = read_whole(low_half(which), {}) & ~(std::uint64_t{mask} << shift_of(which));
  write_whole(low_half(which), kept | std::uint64_t{value & mask} << shift_of(which));
}

std::uint64_t Registers::read_whole(PortRegister low, const Status& status) const {
  switch (low) {
    case PortRegister::kCxlLinkCapabilityLow: return capability(settings_, status.heard);
    case PortRegister::kCxlLinkControlStatusLow:
      return flag(kInitStall, stalls_.init) | flag(kCreditStall, stalls_.credits) |
             put(kInitState, init_state(status, stalls_)) |
             put(kBufferConsumed, status.retry_buffer_consumed);
    case PortRegister::kRxCreditControlLow: return credit_register(settings_.buffers);
    case PortRegister::kRxCreditReturnStatusLow: return credit_register(status.owed);
    case PortRegister::kTxCreditStatusLow: return credit_register(status.held);
    case PortRegister::kAckTimerControlLow:
      return put(kAckForceThreshold, settings_.ack_force_threshold) |
             put(kFlushRetimer, settings_.flush_clocks);
    case PortRegister::kDefeatureLow: return flag(kMdhDisable, !settings_.multi_data_header);
    default: return 0;
  }
}

void Registers::write_whole(PortRegister low, std::uint64_t value) {
  const auto get = [&](const Field& field) { return static_cast<unsigned>(field.get(value)); };
  switch (low) {
    case PortRegister::kCxlLinkCapabilityLow:
      settings_.interconnect_version = get(kVersionSupported);
      settings_.llr_wrap_value = std::clamp(get(kWrapSupported), kLeastWrapValue, defaults_.llr_wrap_value);
      break;
    case PortRegister::kCxlLinkControlStatusLow:
      stalls_ = {get(kInitStall) != 0, get(kCreditStall) != 0};
      break;
    case PortRegister::kRxCreditControlLow:
      for (unsigned type = 0; type < wire::kCreditClasses; ++type) {
        settings_.buffers[type] = std::min(get(credit_field(type)), defaults_.buffers[type]);
      }
      break;
    case PortRegister::kAckTimerControlLow:
      settings_.ack_force_threshold = std::max(get(kAckForceThreshold), kLeastAckForceThreshold);
      settings_.flush_clocks = std::max(get(kFlushRetimer), kLeastFlushRetimer);
      break;
    case PortRegister::kDefeatureLow: settings_.multi_data_header = get(kMdhDisable) == 0; break;
    default: break;
  }
}

}  // namespace flitlab::cachemem
