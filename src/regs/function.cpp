#include "regs/function.h"

#include <algorithm>
#include <array>
#include <span>

#include "regs/bar_space.h"
#include "regs/cxl.h"
#include "regs/pci.h"
#include "regs/ras.h"

namespace flitlab::regs {
namespace {

using wire::CompletionStatus;
using wire::Tlp;
using wire::TlpKind;

/// Registers are 32 or 64 bits wide, and software reads one at a time (CXL 2.0 §8.2).
constexpr std::size_t kLongestAccess = 2;

bool is_hdm(unsigned offset) { return offset >= place::kHdmDecoders && offset < place::kCacheId; }

Span window_span(std::uint32_t window, std::uint64_t base_high = 0, std::uint64_t limit_high = 0) {
  const std::uint64_t base = base_high << pci::kWindowBase.width | pci::kWindowBase.get(window);
  const std::uint64_t limit = limit_high << pci::kWindowLimit.width | pci::kWindowLimit.get(window);
  return {base * pci::kWindowUnit, (limit + 1) * pci::kWindowUnit - 1};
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

void Function::reset() {
  RegisterBlock* const block = block_;
  Doe doe = std::move(doe_);
  *this = Function{identity_, *port_};
  block_ = block;
  doe_ = std::move(doe);
  doe_.reset();
}

void Function::resize(std::uint64_t capacity) {
  identity_.capacity = capacity;
  reset();
}

std::optional<Tlp> Function::handle(const Tlp& request) {
  // Poisoned data must not reach a control register (PCIe 6.2 §2.7.2).
  if (request.has_data() && request.get(wire::tlp::kPoisoned) != 0)
    return refuse(request, aer::Cause::kPoisonedTlp);
  switch (request.kind()) {
    case TlpKind::kCfgRd0:
    case TlpKind::kCfgWr0: return serve_config(request);
    case TlpKind::kMRd:
    case TlpKind::kMWr: return in_bar(request.address()) ? serve_memory(request) : refuse(request);
    default: return refuse(request);
  }
}

std::optional<Tlp> Function::refuse(const Tlp& request, aer::Cause cause) {
  const bool answered = request.fc_type() == wire::FcType::kNonPosted;
  log({cause, &request, /*advisory=*/answered});
  if (!answered) return std::nullopt;
  const bool aborted = cause == aer::Cause::kCompleterAbort || cause == aer::Cause::kAcsViolation;
  return aborted ? completion(request, id_, CompletionStatus::kCompleterAbort) : absent(request);
}

void Function::log(const aer::Detected& error) {
  const std::optional<wire::MessageCode> code = aer::log(config_, error);
  if (code && std::ranges::count(messages_, *code) == 0) messages_.push_back(*code);
}

/// CXL 2.0 §8.2.5.9.5. AER reports it as an internal error (§12.2.2).
void Function::log_poison(wire::Channel channel) {
  const bool correctable = ras::kPoisonEnabled.get(bar_.read(place::kRas + ras::kControl)) != 0;
  const Field& error = !correctable      ? ras::kPoisonReceived
                       : is_mem(channel) ? ras::kMemPoisonReceived
                                         : ras::kCachePoisonReceived;
  const unsigned mask = place::kRas + (correctable ? ras::kCorrectableMask : ras::kUncorrectableMask);
  if (!identity_.cxl || error.get(bar_.read(mask)) != 0) return;
  bar_.raise(place::kRas + (correctable ? ras::kCorrectableStatus : ras::kUncorrectableStatus), error.mask());
  log({correctable ? aer::Cause::kCorrectedInternal : aer::Cause::kInternal});
}

std::optional<Tlp> Function::poll_message() {
  if (messages_.empty()) return identity_.role == Role::kRootPort ? poll_error_interrupt() : std::nullopt;
  const wire::MessageCode code = messages_.front();
  messages_.erase(messages_.begin());
  return sealed(make_message(id_, wire::Routing::kToRootComplex, code));
}

/// An MSI is an edge.
std::optional<Tlp> Function::poll_error_interrupt() {
  std::optional<Tlp> interrupt = aer::wants_interrupt(config_) ? msi() : std::nullopt;
  return std::exchange(interrupting_, interrupt.has_value()) ? std::nullopt : interrupt;
}

std::optional<Tlp> Function::msi() const {
  const auto read = [this](unsigned offset) { return config_.read(place::kMsi + offset); };
  if (pci::kMsiEnable.get(read(0)) == 0 || !bus_master_enabled()) return std::nullopt;
  const std::uint64_t address = std::uint64_t{read(pci::kMsiUpperAddress)} << 32U | read(pci::kMsiAddress);
  return sealed(wire::memory_write({id_}, address, std::array{read(pci::kMsiData)}));
}

Tlp Function::sealed(Tlp tlp) const {
  if (aer::kEcrcGeneration.get(config_.read(place::kAer + aer::kControl)) == 0) return tlp;
  tlp.set(wire::tlp::kDigestPresent, 1);
  tlp.digest = ecrc(tlp);
  return tlp;
}

bool Function::admit(const Tlp& tlp, bool advisory) {
  if (tlp.get(wire::tlp::kDigestPresent) == 0 ||
      aer::kEcrcCheck.get(config_.read(place::kAer + aer::kControl)) == 0 || tlp.digest == ecrc(tlp)) {
    return true;
  }
  log({aer::Cause::kEcrc, &tlp, advisory});
  return false;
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
  write_config(request.config_offset(), request.dword(0), request.enabled_bits(0));
  return completion(request, id_, CompletionStatus::kSuccess);
}

void Function::write_config(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  config_.write(offset, value, mask);
  if (identity_.role == Role::kDevice &&
      cxl::kConfigLock.get(config_.read(place::kCxlDvsec + cxl::kDeviceLock)) != 0) {
    config_.lock();
  }
  if (!has_doe(identity_) || offset - place::kDoe >= doe::kBytes) return;
  doe_.write(offset - place::kDoe, value, mask);
  config_.set(place::kDoe + doe::kStatus, doe_.status());
  config_.set(place::kDoe + doe::kReadMailbox, doe_.read_mailbox());
}

std::optional<Tlp> Function::serve_memory(const Tlp& request) {
  const bool write = request.has_data();
  if (request.length() > kLongestAccess) return refuse(request, aer::Cause::kCompleterAbort);
  std::array<std::uint32_t, kLongestAccess> values{};
  for (std::size_t i = 0; i < request.length(); ++i) {
    const auto offset = static_cast<unsigned>(request.address() - bar_base(pci::kBar0) + 4 * i);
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
  if (const auto value = block_ ? block_->read(offset) : std::nullopt) return *value;
  if (!hdm_ || !is_hdm(offset)) return bar_.read(offset);
  const bool shows_nxm = offset == place::kHdmDecoders + cxl::hdm::kCapability && decode_error().nxm;
  return hdm_->read(offset - place::kHdmDecoders) | cxl::hdm::kNxmCapable.of(shows_nxm ? 1 : 0);
}

/// A partner on a 68B link may be too old to know MemData-NXM.
wire::DecodeError Function::decode_error() const {
  return {.poison = hdm_ && hdm_->poison_on_decode_error(),
          .nxm = pci::kFlitModeStatus.get(port_->read(PortRegister::kLinkControlStatus2)) != 0};
}

/// A port's extensions and a device's DVSEC have the bit in the same place.
bool Function::viral_enabled() const {
  return cxl::kViralEnable.get(config_.read(place::kCxlDvsec + cxl::kPortControl)) != 0;
}

void Function::enter_viral() {
  const unsigned status = identity_.role == Role::kDevice ? cxl::kDeviceControl : pci::kDvsecHeader2;
  if (identity_.cxl) config_.raise(place::kCxlDvsec + status, cxl::kViralStatus.mask());
}

void Function::write_bar(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  if (block_ != nullptr && block_->write(offset, value, mask)) return;
  if (hdm_ && is_hdm(offset)) {
    hdm_->write(offset - place::kHdmDecoders, value, mask);
  } else {
    bar_.write(offset, value, mask);
  }
}

std::uint64_t Function::bar_base(unsigned bar) const {
  return std::uint64_t{config_.read(bar + 4)} << 32U | (config_.read(bar) & pci::kBarAddress.mask());
}

Span Function::registers() const {
  if (!memory_space_enabled()) return {};
  const std::uint64_t base = bar_base(pci::kBar0);
  return {base, base + bar_size(identity_.role) - 1};
}

std::optional<std::uint64_t> Function::window_offset(std::uint64_t address) const {
  if (!has_window(identity_) || !memory_space_enabled()) return std::nullopt;
  const std::uint64_t offset = address - bar_base(pci::kBar2);
  return offset < kWindowBytes ? std::optional{offset} : std::nullopt;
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
Span Function::buses() const {
  const std::uint32_t numbers = config_.read(pci::kBusNumbers);
  const std::uint64_t secondary = pci::kSecondaryBus.get(numbers);
  return secondary == 0 ? Span{} : Span{secondary, pci::kSubordinateBus.get(numbers)};
}

std::array<Span, 2> Function::windows() const {
  return {window_span(config_.read(pci::kMemoryWindow)),
          window_span(config_.read(pci::kPrefetchableWindow), config_.read(pci::kPrefetchableBaseHigh),
                      config_.read(pci::kPrefetchableLimitHigh))};
}

bool Function::in_window(std::uint64_t address) const {
  return std::ranges::any_of(windows(), [&](Span window) { return window.contains(address); });
}

bool Function::resets_secondary_bus() const {
  return pci::kSecondaryBusReset.get(config_.read(pci::kBridgeControl)) != 0 && is_unmasked(cxl::kUnmaskSbr);
}

bool Function::disables_link() const {
  return pci::kLinkDisable.get(config_.read(place::kExpress + pci::kLinkControlStatus)) != 0 &&
         is_unmasked(cxl::kUnmaskLinkDisable);
}

/// A mask holds only on a CXL link that is not in CXL 1.1 mode (CXL 2.0 §8.1.5.2).
bool Function::is_unmasked(const Field& unmask) const {
  const std::uint32_t status = port_->read(PortRegister::kFlexBusControlStatus);
  const bool flit_mode = pci::kFlitModeStatus.get(port_->read(PortRegister::kLinkControlStatus2)) != 0;
  const bool maskable = cxl::kIoEnabled.get(status) != 0 && (flit_mode || cxl::kVhEnabled.get(status) != 0);
  return !maskable || unmask.get(config_.read(place::kCxlDvsec + cxl::kPortControl)) != 0;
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
