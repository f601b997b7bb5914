#include "device/cache/dcoh.h"

#include <fmt/core.h>

#include "base/rules/cache.h"
#include "base/rules/cachemem.h"
#include "wire/mem.h"

namespace flitlab::device {
namespace {

using coherence::line_number;
using wire::D2hReq;
using wire::Message;
using wire::Snoop;
using wire::SnpType;
namespace m2s = wire::m2s;

bool is_forward(const Message& request) {
  const std::uint64_t opcode = request.get(m2s::kOpcode);
  return opcode == wire::m2s_req::kMemRdFwd || opcode == wire::m2s_req::kMemWrFwd;
}

SnpType snp_type(const Message& request) { return static_cast<SnpType>(request.get(m2s::kSnpType)); }

/// What the host may keep once the request is done.
unsigned kept(const Message& request) {
  return request.get(m2s::kMetaField) == wire::kMeta0State
             ? static_cast<unsigned>(request.get(m2s::kMetaValue))
             : wire::kMetaInvalid;
}

}  // namespace

Dcoh::Dcoh(sim::Scheduler& scheduler, Bias bias, link::Port& port, Memory& memory,
           coherence::Processor& processor)
    : bias_{bias},
      port_{port},
      memory_{memory},
      processor_{processor},
      home_{*this},
      from_cache_{scheduler, [this](const Message& message) { on_d2h(message); }},
      media_{scheduler, [this](Hpa line) { on_media(line); }} {}

bool Dcoh::concerns(const Message& request) {
  return request.channel == wire::Channel::kM2sReq &&
         (is_forward(request) || snp_type(request) != SnpType::kNoOp);
}

/// Evictions never leave the device (§3.2.5.11). RdOwnNoData flips the bias, and also stands in for a
/// strongly ordered write, whose data would otherwise cross the link twice.
void Dcoh::on_d2h(const Message& message) {
  if (message.channel != wire::Channel::kD2hReq || is_eviction(request_opcode(message))) {
    home_.handle(kCache, message);
    return;
  }
  const Hpa line = cache_line(message);
  if (bias_ == Bias::kDevice && flipped_.find(line_number(line)) == nullptr) {
    ++local_;
    home_.handle(kCache, message);
    return;
  }
  const D2hReq opcode = request_opcode(message);
  const bool owns = bias_ == Bias::kDevice || (is_write(opcode) && opcode != D2hReq::kWoWrInvF);
  at_host_[queue_id(message)] = message;
  send_to_host(make_request(owns ? D2hReq::kRdOwnNoData : opcode, line, queue_id(message)));
}

void Dcoh::handle_forward(const Message& forward) {
  const std::uint64_t cqid = forward.get(m2s::kTag);
  const Message* found = at_host_.find(cqid);
  if (found == nullptr || cache_line(*found) != line_address(forward)) {
    port_.violation(rules::kH2dResponse, fmt::format("{} with tag {}", opcode_name(forward), cqid));
    return;
  }
  Message request = *found;
  at_host_.erase(cqid);
  ++forwarded_;
  if (kept(forward) != wire::kMetaInvalid) {
    if (request_opcode(request) == D2hReq::kRdAny)
      request.set(wire::d2h_req::kOpcode, raw(D2hReq::kRdShared));
  } else if (bias_ == Bias::kDevice) {
    flipped_.erase(line_number(cache_line(request)));
    ++to_device_bias_;
  }
  home_.handle(kCache, request);
}

void Dcoh::handle_m2s(const Message& request) {
  if (is_forward(request)) {
    handle_forward(request);
    return;
  }
  const wire::Answer answer = answer_to(request);
  const SnpType type = snp_type(request);
  if ((answer != wire::Answer::kData && answer != wire::Answer::kCompletion) || type > SnpType::kInv) {
    port_.violation(rules::kUnsupportedMessage, fmt::format("{} with a snoop", opcode_name(request)));
    return;
  }
  const Hpa line = line_address(request);
  if (bias_ == Bias::kDevice && type != SnpType::kCur && !std::exchange(flipped_[line_number(line)], true))
    ++to_host_bias_;
  home_.recall({.line = line,
                .snoop = type == SnpType::kCur    ? Snoop::kCur
                         : type == SnpType::kData ? Snoop::kData
                                                  : Snoop::kInv,
                .reads = answer == wire::Answer::kData,
                .token = host_requests_.add(request)});
}

/// CXL 2.0 Table 34.
void Dcoh::on_recalled(const coherence::Home::Recall& recall, const wire::Block& block) {
  const Message& request = host_requests_[recall.token];
  Message completion = cmp(request);
  if (recall.snoop == Snoop::kData) completion.set(wire::s2m::kOpcode, wire::s2m_ndr::kCmpS);
  if (recall.snoop == Snoop::kInv && kept(request) == wire::kMetaAny)
    completion.set(wire::s2m::kOpcode, wire::s2m_ndr::kCmpE);
  send_to_host(completion);
  if (recall.reads) send_to_host(mem_data(request, block.data, block.poison));
  host_requests_.free(recall.token);
}

void Dcoh::send_to_host(const Message& message) {
  if (!port_.is_down()) port_.send(message);
}

std::optional<wire::Block> Dcoh::acquire(Hpa line, Snoop /*snoop*/, bool reads) {
  if (!reads) return wire::Block{};
  media_.push(memory_.book(/*write=*/false), line);
  return std::nullopt;
}

bool Dcoh::write(Hpa line, const wire::Block& block) {
  if (const std::optional<Dpa> local = memory_.decode(line))
    memory_.store().write(*local, {block.data, block.poison});
  media_.push(memory_.book(/*write=*/true), line);
  return false;
}

/// A reset may have taken the decoders away meanwhile.
void Dcoh::on_media(Hpa line) {
  const std::optional<Dpa> local = memory_.decode(line);
  const Store::Cell cell = local ? memory_.store().read(*local) : Store::Cell{.poison = true};
  home_.handle_memory(line, {cell.data, cell.poison});
}

void Dcoh::report(sim::Report& report) const {
  report.count("bias.local_requests", local_);
  report.count("bias.forwarded_requests", forwarded_);
  report.count("bias.flips_to_host", to_host_bias_);
  report.count("bias.flips_to_device", to_device_bias_);
}

}  // namespace flitlab::device
