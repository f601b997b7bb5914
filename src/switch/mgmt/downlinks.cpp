#include "switch/mgmt/downlinks.h"

#include <chrono>
#include <span>
#include <utility>

#include "wire/cci/mld.h"
#include "wire/ld_id.h"

namespace flitlab::sw {
namespace {

/// That of a mailbox (CXL 3.1 §8.2.8.4).
constexpr Duration kCommandTimeout = std::chrono::seconds{2};

Outcome output_of(const cci::Message& response) {
  if (response.code == Code::kSuccess || response.code == Code::kBackgroundStarted) return response.payload;
  return refuse(response.code, "the device answered {} with {}", cci::describe(response.opcode),
                name(response.code));
}

Found<cci::Message> response_in(const Bytes& bytes) {
  if (std::optional<cci::Message> response = cci::decode_message(bytes)) return std::move(*response);
  return refuse(Code::kInternalError, "the device's answer is no CCI message");
}

Found<cci::Message> untunnel(const Bytes& payload) {
  return response_in(wire::unpack<cci::Tunnelled>(payload).value_or(cci::Tunnelled{}).response);
}

}  // namespace

void Downlinks::call(std::size_t port, const cci::Message& request,
                     std::function<void(Found<cci::Message>)> done) {
  Bytes body = encode(request);
  body.insert(body.begin(), raw(cci::message_type(request.opcode)));
  const auto make = [body, eid = plant_.endpoint.eid()](std::uint8_t tag) {
    std::vector<wire::Tlp> tlps;
    for (const wire::mctp::Packet& packet :
         packetise(wire::mctp::Message{.source = eid, .tag = tag, .body = body}))
      tlps.push_back(to_tlp(wire::mctp::Vdm{.requester = kId, .packet = packet}));
    return tlps;
  };
  add(port, {make, wire::kFmLd,
             [done = std::move(done)](const Outcome& outcome) { done(outcome.and_then(response_in)); }});
}

void Downlinks::command(Binder::Target target, const cci::Command& command, const Answer& done) {
  const cci::Message request{.opcode = command.opcode};
  if (!target.ld) {
    call(target.port, request,
         [done](const Found<cci::Message>& response) { done(response.and_then(output_of)); });
    return;
  }
  const cci::Tunnel tunnel{.id = static_cast<std::uint8_t>(*target.ld), .request = encode(request)};
  call(target.port, {.opcode = cci::kTunnel.opcode, .payload = wire::pack(tunnel)},
       [done](const Found<cci::Message>& response) {
         done(response.and_then(output_of).and_then(untunnel).and_then(output_of));
       });
}

void Downlinks::request(std::size_t port, unsigned ld, wire::Tlp tlp,
                        std::function<void(Found<std::uint32_t>)> done) {
  tlp.set(wire::tlp::kRequester, raw(kId));
  const auto make = [tlp](std::uint8_t tag) {
    std::vector tagged{tlp};
    tagged.front().set(wire::tlp::kTag, tag);
    return tagged;
  };
  add(port,
      {make, ld, [done = std::move(done)](const Outcome& outcome) {
         done(outcome.map([](const Bytes& data) { return wire::unpack<std::uint32_t>(data).value_or(0); }));
       }});
}

void Downlinks::check_ld(std::size_t port, unsigned ld, std::function<void(Verdict)> done) {
  command({port}, cci::kGetLdInfo,
          [ld, id = plant_.ports[port].number(), done = std::move(done)](const Outcome& outcome) {
            done(outcome.and_then([&](const Bytes& payload) -> Verdict {
              const unsigned lds = wire::unpack<cci::LdInfo>(payload).value_or(cci::LdInfo{}).lds;
              if (ld < lds) return {};
              return refuse(Code::kInvalidInput, "there is no LD {}: the MLD on port {} has {}", ld, id, lds);
            }));
          });
}

void Downlinks::add(std::size_t port, Job job) {
  std::deque<Job>& jobs = lines_[port].jobs;
  jobs.push_back(std::move(job));
  if (jobs.size() == 1) start(port);
}

void Downlinks::start(std::size_t port) {
  Line& line = lines_[port];
  link::Port& link = plant_.ports[port];
  const auto end = [&](Duration delay, Outcome outcome) {
    line.timeout =
        plant_.agenda.after(delay, [this, port, outcome = std::move(outcome)] { finish(port, outcome); });
  };
  if (link.is_down()) {
    end({}, refuse(Code::kRetryRequired, "the link of port {} is down", link.number()));
    return;
  }
  line.tag = (line.tag + 1U) & 7U;
  bool answered = true;
  for (wire::Tlp& tlp : line.jobs.front().make(line.tag)) {
    answered = tlp.kind() != wire::TlpKind::kMWr;
    if (link.is_mld()) add_ld_id(tlp, line.jobs.front().ld);
    link.send(std::move(tlp));
  }
  answered ? end(kCommandTimeout,
                 refuse(Code::kInternalError, "the device on port {} does not answer", link.number()))
           : end({}, Bytes{});
}

void Downlinks::finish(std::size_t port, Outcome outcome) {
  Line& line = lines_[port];
  plant_.agenda.cancel(line.timeout);
  const Done done = std::move(line.jobs.front().done);
  line.jobs.pop_front();
  if (!line.jobs.empty()) start(port);
  done(std::move(outcome));
}

bool Downlinks::handle_tlp(std::size_t port, std::optional<unsigned> ld, const wire::Tlp& tlp) {
  const bool is_message =
      wire::mctp::is_vdm(tlp) && routing_of(tlp) == wire::Routing::kById && tlp.target() == kId;
  if (!is_message && !(tlp.is_completion() && tlp.requester() == kId)) return false;
  Line& line = lines_[port];
  if (line.jobs.empty() || (plant_.ports[port].is_mld() && ld != line.jobs.front().ld)) return true;
  if (is_message) {
    const auto vdm = wire::mctp::decode_vdm(tlp);
    const auto message = vdm ? line.reassembler.add(vdm->packet) : std::nullopt;
    if (message && !message->tag_owner && message->tag == line.tag)
      finish(port, Bytes{std::next(message->body.begin()), message->body.end()});
  } else if (tlp.tag() == line.tag) {
    const bool success = tlp.status() == wire::CompletionStatus::kSuccess;
    finish(port,
           success ? Outcome{tlp.data}
                   : refuse(Code::kInvalidInput, "the device refused the request, with completion status {}",
                            raw(tlp.status())));
  }
  return true;
}

void Downlinks::handle_link_down(std::size_t port) {
  const auto line = lines_.find(port);
  if (line == lines_.end() || line->second.jobs.empty()) return;
  plant_.agenda.cancel(line->second.timeout);
  start(port);
}

}  // namespace flitlab::sw
