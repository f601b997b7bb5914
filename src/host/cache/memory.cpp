#include "host/cache/memory.h"

#include <algorithm>
#include <utility>

#include "host/cache/config.h"
#include "wire/mem.h"

namespace flitlab::host {
namespace {

using wire::Message;
using wire::Snoop;
using wire::SnpType;
namespace m2s = wire::m2s;

void set_meta(Message& request, unsigned value) {
  request.set(m2s::kMetaField, wire::kMeta0State);
  request.set(m2s::kMetaValue, value);
}

/// The rows of CXL 2.0 Table 34.
void ask_for_snoop(Message& request, Snoop snoop) {
  const SnpType type = snoop == Snoop::kCur    ? SnpType::kCur
                       : snoop == Snoop::kData ? SnpType::kData
                                               : SnpType::kInv;
  request.set(m2s::kSnpType, raw(type));
  if (snoop != Snoop::kCur) set_meta(request, snoop == Snoop::kData ? wire::kMetaShared : wire::kMetaAny);
}

bool is_dram(Hpa line) { return raw(line) < kCoherentMemory; }

}  // namespace

HomeMemory::HomeMemory(sim::Scheduler& scheduler, Duration latency, const link::Ports& ports,
                       const RootComplex& root_complex, std::function<void(Hpa, const wire::Block&)> done)
    : latency_{latency},
      ports_{ports},
      root_complex_{root_complex},
      done_{std::move(done)},
      dram_{scheduler, [this](Hpa line) { on_dram(line); }} {}

bool HomeMemory::claims(Hpa line) const { return is_dram(line) || root_complex_.decode(line); }

const HomeMemory::DeviceCoherent* HomeMemory::device_coherent(Hpa line) const {
  const auto found = std::ranges::find_if(device_coherent_, [&](const DeviceCoherent& range) {
    return raw(line) - raw(range.base) < range.size;
  });
  return found == device_coherent_.end() ? nullptr : &*found;
}

bool HomeMemory::acquire(Hpa line, Snoop snoop, bool reads) {
  const bool snoops = device_coherent(line) != nullptr;
  if (!reads && !snoops) return false;
  if (is_dram(line)) {
    dram_.push(latency_, line);
    return true;
  }
  Message request = wire::mem_rd(line, 0);
  if (!reads) request.set(m2s::kOpcode, wire::m2s_req::kMemInv);
  if (snoops) ask_for_snoop(request, snoop);
  begin({.request = request, .awaits_data = reads, .awaits_completion = snoops});
  return true;
}

/// The home owns the line by now, so a Type 2 device has nothing to snoop.
void HomeMemory::write(Hpa line, const wire::Block& block) {
  if (is_dram(line)) {
    written_[coherence::line_number(line)] = block;
    dram_.push(latency_, line);
    return;
  }
  Message request = wire::mem_wr(line, 0, block.data);
  set_meta(request, wire::kMetaAny);  // Caches may still hold the line.
  request.set(wire::m2s_rwd::kPoison, block.poison ? 1 : 0);
  begin({.request = request, .awaits_completion = true});
}

void HomeMemory::on_dram(Hpa line) {
  const wire::Block* block = written_.find(coherence::line_number(line));
  done_(line, block ? wire::Block{*block} : wire::Block{});
}

void HomeMemory::forward(Hpa line, bool write, unsigned cqid, bool host_shares) {
  Message request = wire::mem_rd(line, static_cast<std::uint16_t>(cqid));
  request.set(m2s::kOpcode, write ? wire::m2s_req::kMemWrFwd : wire::m2s_req::kMemRdFwd);
  set_meta(request, host_shares ? wire::kMetaShared : wire::kMetaInvalid);
  send(request);
}

void HomeMemory::begin(const Access& access) {
  waiting_.push(access);
  send_waiting();
}

void HomeMemory::send_waiting() {
  for (; !waiting_.empty() && tags_.size() < kTags; waiting_.pop()) {
    const unsigned id = tags_.add(waiting_.front());
    tags_[id].request.set(m2s::kTag, m2s::kTag.max() - id);
    send(tags_[id].request);
  }
}

void HomeMemory::send(const Message& request) {
  const std::optional<std::size_t> port = root_complex_.decode(line_address(request));
  if (port && !ports_[*port].is_down()) ports_[*port].send(request);
}

bool HomeMemory::handle_response(const Message& response) {
  const auto id = static_cast<unsigned>(m2s::kTag.max() - response.get(wire::s2m::kTag));
  Access* access = tags_.find(id);
  const bool is_data = response.channel == wire::Channel::kS2mDrs;
  if (access == nullptr || !std::exchange(is_data ? access->awaits_data : access->awaits_completion, false))
    return false;
  if (is_data) access->block = {response.data, response.get(wire::s2m_drs::kPoison) != 0 || is_nxm(response)};
  if (access->awaits_data || access->awaits_completion) return true;
  const Access finished = *access;
  tags_.free(id);
  send_waiting();
  done_(line_address(finished.request), finished.block);
  return true;
}

}  // namespace flitlab::host
