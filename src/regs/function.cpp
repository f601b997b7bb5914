#include "regs/function.h"

#include <array>
#include <span>

#include "regs/bar_space.h"
#include "regs/cxl.h"
#include "regs/pci.h"

namespace flitlab::regs {
namespace {

using wire::CompletionStatus;
using wire::Tlp;
using wire::TlpKind;

/// Registers are 32 or 64 bits wide, and software reads one at a time (CXL 2.0 §8.2).
constexpr std::size_t kLongestAccess = 2;

bool is_hdm(unsigned offset) { return offset >= place::kHdmDecoders && offset < place::kCacheId; }

bool window_holds(std::uint64_t address, std::uint32_t window, std::uint64_t base_high = 0,
                  std::uint64_t limit_high = 0) {
  const std::uint64_t unit = address / pci::kWindowUnit;
  return unit >= (base_high << pci::kWindowBase.width | pci::kWindowBase.get(window)) &&
         unit <= (limit_high << pci::kWindowLimit.width | pci::kWindowLimit.get(window));
}

}  // namespace

Function::Function(const Identity& identity, PortRegisters& port)
    : identity_{identity},
      port_{&port},
      config_{make_config_space(identity, port)},
      bar_{make_bar_space(identity, port)} {
  using enum HdmDecoders::Owner;
  if (has_hdm_decoders(identity)) hdm_.emplace(identity.role == Role::kDevice ? kDevice : kSwitch);
}

std::optional<Tlp> Function::handle(const Tlp& request) {
  // Poisoned data must not reach a control register (PCIe 6.2 §2.7.2).
  if (request.has_data() && request.get(wire::tlp::kPoisoned) != 0) return refuse(request);
  switch (request.kind()) {
    case TlpKind::kCfgRd0:
    case TlpKind::kCfgWr0: return serve_config(request);
    case TlpKind::kMRd:
    case TlpKind::kMWr: return in_bar(request.address()) ? serve_memory(request) : refuse(request);
    default: return refuse(request);
  }
}

std::optional<Tlp> Function::refuse(const Tlp& request) {
  config_.raise(place::kExpress + pci::kDeviceControlStatus, pci::kUnsupportedRequestDetected.mask());
  config_.raise(place::kAer + pci::kUncorrectableStatus, pci::kUnsupportedRequestError.mask());
  if (request.fc_type() != wire::FcType::kNonPosted) return std::nullopt;
  return absent(request);
}

Tlp Function::absent(const Tlp& request) const {
  return completion(request, id_, CompletionStatus::kUnsupportedRequest);
}

Tlp Function::serve_config(const Tlp& request) {
  if (!request.has_data()) {
    return completion(request, id_, CompletionStatus::kSuccess,
                      std::array{config_.read(request.config_offset())});
  }
  id_ = request.target();  // A function learns its ID from the writes that reach it (PCIe 6.2 §2.2.6.2).
  config_.write(request.config_offset(), request.dword(0), request.enabled_bits(0));
  if (identity_.role == Role::kDevice &&
      cxl::kConfigLock.get(config_.read(place::kCxlDvsec + cxl::kDeviceLock)) != 0) {
    config_.lock();
  }
  return completion(request, id_, CompletionStatus::kSuccess);
}

std::optional<Tlp> Function::serve_memory(const Tlp& request) {
  const bool write = request.has_data();
  if (request.length() > kLongestAccess) {
    return write ? std::nullopt : std::optional{completion(request, id_, CompletionStatus::kCompleterAbort)};
  }
  std::array<std::uint32_t, kLongestAccess> values{};
  for (std::size_t i = 0; i < request.length(); ++i) {
    const auto offset = static_cast<unsigned>(request.address() - bar_base() + 4 * i);
    if (write) {
      write_bar(offset, request.dword(i), request.enabled_bits(i));
    } else {
      values[i] = read_bar(offset);
    }
  }
  if (write) return std::nullopt;
  return completion(request, id_, CompletionStatus::kSuccess, std::span{values}.first(request.length()));
}

std::uint32_t Function::read_bar(unsigned offset) const {
  if (!hdm_ || !is_hdm(offset)) return bar_.read(offset);
  const bool shows_nxm = offset == place::kHdmDecoders + cxl::hdm::kCapability && decode_error().nxm;
  return hdm_->read(offset - place::kHdmDecoders) | cxl::hdm::kNxmCapable.of(shows_nxm ? 1 : 0);
}

/// A partner on a 68B link may be too old to know MemData-NXM.
wire::DecodeError Function::decode_error() const {
  return {.poison = hdm_ && hdm_->poison_on_decode_error(),
          .nxm = pci::kFlitModeStatus.get(port_->read(PortRegister::kLinkControlStatus2)) != 0};
}

void Function::enter_viral() {
  const unsigned status = identity_.role == Role::kDevice ? cxl::kDeviceControl : pci::kDvsecHeader2;
  if (identity_.cxl) config_.raise(place::kCxlDvsec + status, cxl::kViralStatus.mask());
}

void Function::write_bar(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  if (hdm_ && is_hdm(offset)) {
    hdm_->write(offset - place::kHdmDecoders, value, mask);
  } else {
    bar_.write(offset, value, mask);
  }
}

std::uint64_t Function::bar_base() const {
  return std::uint64_t{config_.read(pci::kBar0 + 4)} << 32U |
         (config_.read(pci::kBar0) & pci::kBarAddress.mask());
}

bool Function::in_bar(std::uint64_t address) const {
  return memory_space_enabled() && address - bar_base() < bar_size(identity_.role);
}

bool Function::memory_space_enabled() const {
  return pci::kMemorySpaceEnable.get(config_.read(pci::kCommandStatus)) != 0;
}

bool Function::bus_master_enabled() const {
  return pci::kBusMasterEnable.get(config_.read(pci::kCommandStatus)) != 0;
}

unsigned Function::port_number() const {
  return static_cast<unsigned>(pci::kPortNumber.get(config_.read(place::kExpress + pci::kLinkCapabilities)));
}

unsigned Function::secondary_bus() const {
  return static_cast<unsigned>(pci::kSecondaryBus.get(config_.read(pci::kBusNumbers)));
}

/// Bus 0 is always the root's, so a bridge that has not been given buses leads nowhere.
bool Function::leads_to_bus(unsigned bus) const {
  const std::uint32_t numbers = config_.read(pci::kBusNumbers);
  const std::uint64_t secondary = pci::kSecondaryBus.get(numbers);
  return secondary != 0 && bus >= secondary && bus <= pci::kSubordinateBus.get(numbers);
}

bool Function::in_window(std::uint64_t address) const {
  return window_holds(address, config_.read(pci::kMemoryWindow)) ||
         window_holds(address, config_.read(pci::kPrefetchableWindow),
                      config_.read(pci::kPrefetchableBaseHigh), config_.read(pci::kPrefetchableLimitHigh));
}

bool Function::link_active() const {
  return pci::kLinkActive.get(config_.read(place::kExpress + pci::kLinkControlStatus)) != 0;
}

/// A link has room for one device, which is device 0 (PCIe 6.2 §7.3.1).
std::optional<Tlp> Function::pass_down(const Tlp& tlp) const {
  if (!link_active()) return std::nullopt;
  if (!tlp.is_config() || bus_of(tlp.target()) != secondary_bus()) return tlp;
  return device_of(tlp.target()) == 0 ? std::optional{to_type0(tlp)} : std::nullopt;
}

/// CXL 2.0 §8.1.3.8.4.
std::vector<Decoder> Function::decoders() const {
  if (!hdm_) return {};
  if (identity_.role != Role::kDevice) return hdm_->committed();

  const auto dvsec = [this](unsigned offset) { return config_.read(place::kCxlDvsec + offset); };
  if (cxl::kMemEnable.get(dvsec(cxl::kDeviceControl)) == 0) return {};
  if (hdm_->enabled()) return hdm_->committed();
  const Hpa base{cxl::join(dvsec(cxl::kRangeBaseHigh), dvsec(cxl::kRangeBaseLow))};
  return {Decoder{.range = {.base = base, .size = identity_.capacity}}};
}

}  // namespace flitlab::regs
