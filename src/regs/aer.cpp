#include "regs/aer.h"

#include "regs/config_space.h"
#include "regs/pci.h"

namespace flitlab::regs::aer {
namespace {

using wire::MessageCode;

constexpr unsigned kDevice = place::kExpress + pci::kDeviceControlStatus;

/// In the order of the enables in Device Control, and of the bits in Device Status.
enum class Class : std::uint8_t { kCorrectable, kNonfatal, kFatal, kUnsupported };

std::uint32_t read(const RegisterFile& config, unsigned offset) { return config.read(place::kAer + offset); }
bool enabled(const RegisterFile& config, Class which) {
  return (config.read(kDevice) >> raw(which) & 1U) != 0;
}
bool serr(const RegisterFile& config) { return pci::kSerrEnable.get(config.read(pci::kCommandStatus)) != 0; }

/// True if that bit of Device Status was clear.
bool detect(RegisterFile& config, Class which) {
  const std::uint32_t detected = 1U << (16U + raw(which));
  const bool news = (config.read(kDevice) & detected) == 0;
  config.raise(kDevice, detected);
  return news;
}

/// True if the error is not masked, and its status bit was clear.
bool raise(RegisterFile& config, unsigned status, unsigned mask, std::uint32_t error) {
  const bool news = ((read(config, status) | read(config, mask)) & error) == 0;
  config.raise(place::kAer + status, error);
  return news;
}

/// The log holds the first error until software clears that one's status bit (§6.2.4.2).
bool raise_uncorrectable(RegisterFile& config, const Detected& error) {
  std::uint32_t control = read(config, kControl);
  const bool occupied = (read(config, kUncorrectableStatus) >> kFirstErrorPointer.get(control) & 1U) != 0;
  const bool news = raise(config, kUncorrectableStatus, kUncorrectableMask, 1U << raw(error.cause));
  if (!news || occupied) return news;
  kFirstErrorPointer.set(control, raw(error.cause));
  config.set(place::kAer + kControl, control);
  for (unsigned i = 0; i < 4; ++i)
    config.set(place::kAer + kHeaderLog + 4 * i, error.tlp ? error.tlp->header.at(i) : ~std::uint32_t{0});
  return true;
}

std::optional<MessageCode> when(bool sent, MessageCode code) {
  return sent ? std::optional{code} : std::nullopt;
}

}  // namespace

std::optional<MessageCode> log(RegisterFile& config, const Detected& error) {
  const auto correctable = static_cast<std::uint32_t>(bit(error.cause) >> 32U);
  if (correctable != 0) {
    detect(config, Class::kCorrectable);
    const bool news = raise(config, kCorrectableStatus, kCorrectableMask, correctable);
    return when(news && enabled(config, Class::kCorrectable), MessageCode::kErrCor);
  }

  const bool unsupported = error.cause == Cause::kUnsupportedRequest;
  const bool silenced = unsupported && !enabled(config, Class::kUnsupported);
  if (unsupported) detect(config, Class::kUnsupported);
  const bool fatal = (read(config, kSeverity) & bit(error.cause)) != 0;
  if (error.advisory && !fatal) {
    constexpr auto kAdvisory = static_cast<std::uint32_t>(bit(Cause::kAdvisory) >> 32U);
    detect(config, Class::kCorrectable);
    config.raise(place::kAer + kCorrectableStatus, kAdvisory);
    if ((read(config, kCorrectableMask) & kAdvisory) != 0) return std::nullopt;
    const bool news = raise_uncorrectable(config, error);
    return when(news && !silenced && enabled(config, Class::kCorrectable), MessageCode::kErrCor);
  }

  const Class severity = fatal ? Class::kFatal : Class::kNonfatal;
  // An advisory error may have set the status bit, and its ERR_COR cannot stand for this one.
  const bool first = detect(config, severity) && (read(config, kUncorrectableMask) & bit(error.cause)) == 0;
  const bool news = raise_uncorrectable(config, error) || first;
  return when(news && (serr(config) || (!silenced && enabled(config, severity))),
              fatal ? MessageCode::kErrFatal : MessageCode::kErrNonfatal);
}

void log_message(RegisterFile& config, const wire::Tlp& message) {
  const bool correctable = is_message(message, MessageCode::kErrCor);
  const bool fatal = is_message(message, MessageCode::kErrFatal);
  const Field& received = correctable ? kCorrectableReceived : kUncorrectableReceived;
  std::uint32_t status = correctable ? 0 : (fatal ? kFatalReceived : kNonfatalReceived).mask();
  if (received.get(read(config, kRootStatus)) != 0) {
    status |= received.mask() << 1U;  // The bit for "Multiple".
  } else {
    status |= received.mask() | kFirstFatal.of(fatal ? 1 : 0);
    std::uint32_t sources = read(config, kSourceId);
    (correctable ? kCorrectableSource : kUncorrectableSource).set(sources, raw(message.requester()));
    config.set(place::kAer + kSourceId, sources);
  }
  config.raise(place::kAer + kRootStatus, status);
}

bool wants_interrupt(const RegisterFile& config) {
  const std::uint32_t status = read(config, kRootStatus);
  const std::uint64_t received = kCorrectableReceived.get(status) | kNonfatalReceived.get(status) << 1U |
                                 kFatalReceived.get(status) << 2U;
  return (received & read(config, kRootCommand)) != 0;
}

bool forwards(const RegisterFile& config, const wire::Tlp& message) {
  if (pci::kBridgeSerrEnable.get(config.read(pci::kBridgeControl)) == 0) return false;
  if (is_message(message, MessageCode::kErrCor)) return enabled(config, Class::kCorrectable);
  return serr(config) ||
         enabled(config, is_message(message, MessageCode::kErrFatal) ? Class::kFatal : Class::kNonfatal);
}

}  // namespace flitlab::regs::aer
