#include "switch/mgmt/mld_commands.h"

#include <algorithm>
#include <array>
#include <span>

#include "switch/mgmt/config_request.h"
#include "wire/ld_id.h"

namespace flitlab::sw {

struct MldCommands::Transfer {
  cci::LdMemory request;
  Answer answer;
  std::size_t done = 0;  // Bytes.
  Bytes read;

  [[nodiscard]] bool writes() const { return cci::LdMemory::kWrite.get(request.request) != 0; }
};

MldCommands::MldCommands(const Plant& plant, Downlinks& downlinks) : plant_{plant}, downlinks_{downlinks} {
  mgmt::Cci& served = plant.cci();
  served.serve_later<cci::Tunnel>(cci::kTunnel, [this](const auto& request, const Origin&,
                                                       const Answer& answer) { tunnel(request, answer); });
  served.serve_later<cci::LdConfig>(
      cci::kLdConfig,
      [this](const auto& request, const Origin&, const Answer& answer) { configure(request, answer); });
  served.serve_later<cci::LdMemory>(cci::kLdMemory,
                                    [this](const auto& request, const Origin& origin, const Answer& answer) {
                                      access_memory(request, origin, answer);
                                    });
}

Found<std::size_t> MldCommands::find_mld_port(unsigned id) const {
  return plant_.find_downstream_port(id).and_then([&](std::size_t port) -> Found<std::size_t> {
    if (plant_.ports[port].is_mld()) return port;
    return refuse(Code::kInvalidInput, "port {} {}", id,
                  plant_.ports[port].is_down() ? "is down" : "has no MLD");
  });
}

void MldCommands::tunnel(const cci::Tunnel& request, const Answer& answer) {
  const Found<std::size_t> port = find_mld_port(request.id);
  const std::optional<cci::Message> inner = cci::decode_message(request.request);
  if ((raw(request.target) & 0xFU) != raw(cci::Tunnel::Target::kPortOrLd)) {
    answer(refuse(Code::kInvalidInput, "a switch tunnels to its ports alone, and has no LD Pool CCI"));
  } else if (!port) {
    answer(tl::unexpected{port.error()});
  } else if (!inner || inner->category != cci::Category::kRequest) {
    answer(refuse(Code::kInvalidInput, "what it carries is no CCI request"));
  } else if (inner->opcode == cci::kEventNotification.opcode) {
    answer(refuse(Code::kInvalidInput, "a device would discard an Event Notification, and never answer"));
  } else {
    downlinks_.call(*port, *inner, [answer](const Found<cci::Message>& response) {
      answer(response.map(
          [](const cci::Message& message) { return wire::pack(cci::Tunnelled{encode(message)}); }));
    });
  }
}

/// Calls `act` with the port if the logical device is there, and is not a host's.
void MldCommands::reach(unsigned port_id, unsigned ld, const Answer& answer,
                        const std::function<void(std::size_t)>& act) {
  const Found<std::size_t> port = find_mld_port(port_id);
  if (!port) {
    answer(tl::unexpected{port.error()});
  } else if (ld == wire::kFmLd) {
    act(*port);
  } else {
    downlinks_.check_ld(
        *port, ld, [this, target = Binder::Target{*port, ld}, answer, act](const Verdict& verdict) {
          if (!verdict) {
            answer(tl::unexpected{verdict.error()});
          } else if (const auto holder = plant_.holder_of(target)) {
            answer(refuse(Code::kInvalidInput, "{} is bound to {}", plant_.describe(target), *holder));
          } else {
            act(target.port);
          }
        });
  }
}

void MldCommands::configure(const cci::LdConfig& request, const Answer& answer) {
  const Found<wire::Tlp> tlp = config_tlp(request.request, request.data);
  if (!tlp) {
    answer(tl::unexpected{tlp.error()});
    return;
  }
  reach(config_port(request.request), request.ld, answer,
        [this, ld = request.ld, tlp, answer](std::size_t port) {
          downlinks_.request(port, ld, *tlp, [answer](const Found<std::uint32_t>& dword) {
            answer(dword.map(wire::pack<std::uint32_t>));
          });
        });
}

void MldCommands::access_memory(const cci::LdMemory& request, const Origin& origin, const Answer& answer) {
  const auto transfer = std::make_shared<Transfer>(Transfer{request, answer});
  if (request.length % 4 != 0 || request.address % 4 != 0) {
    answer(
        refuse(Code::kInvalidInput, "its address and length must be whole DWORDs; byte enables pick less"));
  } else if (transfer->writes() && request.data.size() < request.length) {
    answer(refuse(Code::kInvalidPayloadLength, "it is to write {} bytes, and brings {}", request.length,
                  request.data.size()));
  } else if (!transfer->writes() && 4U + request.length > origin.room) {
    answer(refuse(Code::kInvalidInput, "{} bytes do not fit in the response", request.length));
  } else {
    reach(config_port(request.request), request.ld, answer,
          [this, transfer](std::size_t port) { go_on(port, transfer); });
  }
}

/// A DWORD at a time, which every register takes.
void MldCommands::go_on(std::size_t port, const std::shared_ptr<Transfer>& transfer) {
  const cci::LdMemory& request = transfer->request;
  const std::size_t at = transfer->done;
  if (at == request.length) {
    wire::PayloadWriter output;
    output(request.length, wire::Reserved{2}, transfer->read);
    transfer->answer(output.take());
    return;
  }
  wire::Tlp tlp =
      transfer->writes()
          ? wire::memory_write({}, request.address + at,
                               std::array{load<std::uint32_t>(std::span{request.data}.subspan(at))})
          : wire::memory_read({}, request.address + at);
  if (at == 0 || at + 4 == request.length)
    tlp.set(wire::tlp::kFirstBe,
            (at == 0 ? cci::LdMemory::kFirstBe : cci::LdMemory::kLastBe).get(request.request));
  downlinks_.request(port, request.ld, tlp, [this, port, transfer](const Found<std::uint32_t>& dword) {
    if (!dword) {
      transfer->answer(tl::unexpected{dword.error()});
      return;
    }
    if (!transfer->writes()) std::ranges::copy(wire::pack(*dword), std::back_inserter(transfer->read));
    transfer->done += 4;
    go_on(port, transfer);
  });
}

/// §7.6.8.3.
void MldCommands::handle_error_message(std::size_t port, const wire::Tlp& message) const {
  using enum cci::MldPortEvent::Type;
  const auto type = is_message(message, wire::MessageCode::kErrCor)     ? kCorrectable
                    : is_message(message, wire::MessageCode::kErrFatal) ? kFatal
                                                                        : kNonFatal;
  cci::MldPortEvent event{type, static_cast<std::uint8_t>(plant_.ports[port].number())};
  std::copy_n(encode(message).begin(), event.message.size(), event.message.begin());
  plant_.component().log_event(type == kCorrectable ? cci::Severity::kWarning : cci::Severity::kFailure,
                               cci::MldPortEvent::kUuid, wire::pack(event));
}

}  // namespace flitlab::sw
