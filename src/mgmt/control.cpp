#include "mgmt/control.h"

#include "base/ids.h"

namespace flitlab::mgmt {
namespace {

namespace control {

constexpr std::uint8_t kDatagram = 0x40;
constexpr std::uint8_t kInstance = 0x1F;

// Commands.
constexpr std::uint8_t kSetEid = 0x01;
constexpr std::uint8_t kGetEid = 0x02;
constexpr std::uint8_t kGetUuid = 0x03;
constexpr std::uint8_t kGetVersions = 0x04;
constexpr std::uint8_t kGetTypes = 0x05;
constexpr std::uint8_t kGetVendorSupport = 0x06;
constexpr std::uint8_t kPrepareForDiscovery = 0x0B;
constexpr std::uint8_t kDiscovery = 0x0C;

// Completion codes.
constexpr std::uint8_t kSuccess = 0;
constexpr std::uint8_t kInvalidData = 2;
constexpr std::uint8_t kInvalidLength = 3;
constexpr std::uint8_t kUnsupported = 5;
constexpr std::uint8_t kNoSuchType = 0x80;

/// Of a request's data. None if the command is not served.
std::optional<std::size_t> length_of(std::uint8_t command) {
  switch (command) {
    case kSetEid: return 2;
    case kGetVersions:
    case kGetVendorSupport: return 1;
    case kGetEid:
    case kGetUuid:
    case kGetTypes:
    case kPrepareForDiscovery:
    case kDiscovery: return 0;
    default: return std::nullopt;
  }
}

/// A version is major, minor, update and alpha. Fh pads a single digit, and an update of FFh is any.
Bytes versions_of(std::uint8_t type) {
  using wire::mctp::Type;
  constexpr std::uint8_t kBaseSpecification = 0xFF;
  if (type == kBaseSpecification || type == raw(Type::kControl))
    return {kSuccess, 4, 0xF1, 0xF0, 0xFF, 0, 0xF1, 0xF1, 0xFF, 0, 0xF1, 0xF2, 0xFF, 0, 0xF1, 0xF3, 0xF1, 0};
  if (type == raw(Type::kFmApi) || type == raw(Type::kCci)) return {kSuccess, 1, 0xF1, 0xF0, 0xF0, 0};
  return {kNoSuchType};
}

}  // namespace control
}  // namespace

Control::Control(wire::mctp::Eid eid, Random random) : static_eid_{eid}, eid_{eid} {
  for (std::uint8_t& byte : uuid_) byte = static_cast<std::uint8_t>(random.next());
  // RFC 4122's marks of a random one.
  uuid_[6] = (uuid_[6] & 0x0FU) | 0x40U;
  uuid_[8] = (uuid_[8] & 0x3FU) | 0x80U;
}

std::optional<Bytes> Control::respond(Data request, std::uint64_t bus, bool broadcast) {
  const std::uint8_t command = request[1];
  if (broadcast && command == control::kSetEid) return std::nullopt;  // All would take the same one.
  std::optional<Bytes> response = execute(command, request.subspan(kHeaderBytes), bus);
  if (!response || (request[0] & control::kDatagram) != 0) return std::nullopt;
  if (broadcast && response->front() != control::kSuccess) return std::nullopt;
  response->insert(response->begin(), {static_cast<std::uint8_t>(request[0] & control::kInstance), command});
  return response;
}

std::optional<Bytes> Control::execute(std::uint8_t command, Data data, std::uint64_t bus) {
  using control::kSuccess;
  const std::optional<std::size_t> length = control::length_of(command);
  if (!length) return Bytes{control::kUnsupported};
  if (data.size() != *length) return Bytes{control::kInvalidLength};
  switch (command) {
    case control::kSetEid: return set_eid(data, bus);
    case control::kGetEid: {
      // Dynamic; static, and in use; or static, but replaced.
      const std::uint8_t type = static_eid_ == wire::mctp::kNullEid ? 0b00
                                : eid_ == static_eid_               ? 0b10
                                                                    : 0b11;
      return Bytes{kSuccess, eid_, type, 0};
    }
    case control::kGetUuid: {
      Bytes response = wire::pack(uuid_);
      response.insert(response.begin(), kSuccess);
      return response;
    }
    case control::kGetVersions: return control::versions_of(data[0]);
    case control::kGetTypes:
      return Bytes{kSuccess, 2, raw(wire::mctp::Type::kFmApi), raw(wire::mctp::Type::kCci)};
    case control::kPrepareForDiscovery: forget(bus); return Bytes{kSuccess};
    case control::kDiscovery:
      return discovered_.contains(bus) ? std::nullopt : std::optional{Bytes{kSuccess}};
    default: return Bytes{control::kInvalidData};  // No selector names a set of vendor-defined messages.
  }
}

Bytes Control::set_eid(Data data, std::uint64_t bus) {
  enum class Operation : std::uint8_t { kSet, kForce, kReset, kSetDiscovered };
  const auto operation = static_cast<Operation>(data[0] & 0b11U);
  if (operation != Operation::kSetDiscovered) {
    const wire::mctp::Eid eid = operation == Operation::kReset ? static_eid_ : data[1];
    if (eid < wire::mctp::kFirstEid || eid == wire::mctp::kBroadcastEid) return {control::kInvalidData};
    eid_ = eid;
  }
  discovered_.insert(bus);
  return {control::kSuccess, /*accepted*/ 0, eid_, /*pool size*/ 0};
}

}  // namespace flitlab::mgmt
