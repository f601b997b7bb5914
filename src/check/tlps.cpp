#include "check/tlps.h"

#include <bit>

#include "base/rules/cachemem.h"
#include "base/rules/io.h"
#include "wire/cache_tag.h"
#include "wire/ld_id.h"
#include "wire/tlp_message.h"

namespace flitlab::check {
namespace {

namespace tlp = wire::tlp;
using wire::TlpKind;

bool is_memory_read(TlpKind kind) { return kind == TlpKind::kMRd || kind == TlpKind::kMRdLk; }
bool is_config_write(TlpKind kind) { return kind == TlpKind::kCfgWr0 || kind == TlpKind::kCfgWr1; }
bool completes_without_data(TlpKind kind) {
  return is_config_write(kind) || kind == TlpKind::kIoWr || kind == TlpKind::kDMWr;
}

unsigned leading_gap(const wire::Tlp& read) {
  return static_cast<unsigned>(std::countr_zero(read.get(tlp::kFirstBe))) % 32U;
}

/// From the first enabled byte to the last (§2.3.1.1).
unsigned byte_count(const wire::Tlp& read) {
  const auto dwords = static_cast<unsigned>(read.length());
  const unsigned last = read.get(dwords == 1 ? tlp::kFirstBe : tlp::kLastBe);
  if (last == 0) return dwords == 1 ? 1 : 4 * dwords;
  return 4 * (dwords - 1) + static_cast<unsigned>(std::bit_width(last)) - leading_gap(read);
}

/// A completion for a memory read leaves this many bytes to those after it.
unsigned bytes_after(const wire::Tlp& completion) {
  const unsigned count = completion.get(tlp::kByteCount) == 0 ? 4096 : completion.get(tlp::kByteCount);
  const auto carried = static_cast<unsigned>(completion.data.size());
  const unsigned gap = completion.get(tlp::kLowerAddress) % 4;
  return carried == 0 || count + gap <= carried ? 0 : count + gap - carried;
}

}  // namespace

void Tlps::require(bool holds, const Rule& rule, const wire::Tlp& packet, std::string_view fault) {
  if (!holds) findings_.broken(rule, fmt::format("its {} {}", describe(packet), fault));
}

void Tlps::handle_tlp(Direction way, wire::Tlp packet) {
  ++findings_.tally().tlps;
  const std::uint64_t ld = take_logical_device(packet);
  if (findings_.listeners().on_tlp) findings_.listeners().on_tlp(way, packet);
  require(packet.get(tlp::kDigestPresent) == 0 || packet.digest == ecrc(packet), rules::kIoEcrc, packet,
          "has a wrong ECRC");
  judge_fields(packet);
  judge_direction(way, packet);
  if (is_config_write(packet.kind())) losses_.handle_configuration_write();

  const std::uint64_t tag = packet.get(tlp::kTag9) << 9U | packet.get(tlp::kTag8) << 8U | packet.tag();
  const std::uint64_t key = ld << 32U | std::uint64_t{raw(packet.requester())} << 16U | tag;
  if (packet.fc_type() == wire::FcType::kNonPosted) handle_request(requests_[way], key, packet);
  if (!packet.is_completion()) return;
  if (tagged_writeback_ && find_tag(packet)) {
    // It completes a posted write.
    findings_.excused(Excuse::Kind::kDeclared, rules::kIoUnexpectedCompletion, "tagged_writeback");
  } else {
    handle_completion(requests_[opposite(way)], key, packet);
  }
}

void Tlps::forget() {
  if (findings_.blind(BlindSpot::kNoOrder)) return;
  requests_ = {};
  losses_.handle_configuration_write();
}

void Tlps::list(Unanswered& unanswered) {
  for (WordMap<Request>& requests : requests_.values) {
    requests.for_each([&](std::uint64_t /*key*/, const Request& request) {
      unanswered.add(request.sent.line, "CXL.io request");
    });
  }
}

unsigned Tlps::take_logical_device(wire::Tlp& packet) {
  if (!mld_) return 0;
  const auto ld = take_ld_id(packet);
  require(ld && (*ld < wire::kMaxLogicalDevices || *ld == wire::kFmLd), rules::kLdId, packet,
          "has no valid LD-ID");
  return ld.value_or(0);
}

void Tlps::judge_fields(const wire::Tlp& packet) {
  const auto field = [&](bool holds, std::string_view fault) {
    require(holds, rules::kIoRequestFields, packet, fault);
  };
  const TlpKind kind = packet.kind();
  const bool last_enabled = packet.get(tlp::kLastBe) != 0;
  if (packet.is_config() || kind == TlpKind::kIoRd || kind == TlpKind::kIoWr) {
    field(packet.length() == 1 && !last_enabled, "is longer than a DWORD");
    field(packet.get(tlp::kTrafficClass) == 0 && packet.get(tlp::kAttr) == 0,
          "has a traffic class or attributes");
  }
  if (!is_memory_read(kind) && kind != TlpKind::kMWr) return;
  field(packet.length() == 1 ? !last_enabled : last_enabled && packet.get(tlp::kFirstBe) != 0,
        "has byte enables that do not suit its length");
  field(packet.address() % 4096 + 4 * packet.length() <= 4096, "crosses a 4 KB boundary");
  field(packet.header_dwords() == 3 || packet.address() >> 32U != 0, "has a 64-bit address below 4 GB");
}

void Tlps::judge_direction(Direction way, const wire::Tlp& packet) {
  const auto routed = [&](wire::Routing routing) {
    return packet.is_message() && routing_of(packet) == routing;
  };
  const bool wrong = way == Direction::kUp
                         ? packet.is_config() || routed(wire::Routing::kBroadcast)
                         : routed(wire::Routing::kToRootComplex) || routed(wire::Routing::kGathered);
  require(!wrong, rules::kIoDirection, packet, "goes the wrong way");
}

void Tlps::handle_request(WordMap<Request>& requests, std::uint64_t key, const wire::Tlp& packet) {
  const Request* earlier = requests.find(key);
  require(earlier == nullptr || !losses_.in_flight(earlier->sent), rules::kIoTagInUse, packet,
          "has the tag of an earlier request");
  Request request{.sent = losses_.stamp(),
                  .kind = packet.kind(),
                  .traffic_class = packet.get(tlp::kTrafficClass),
                  .attributes = packet.get(tlp::kAttr),
                  .target = packet.target(),
                  .abandoned = earlier != nullptr ? earlier->abandoned + 1 : 0};
  if (is_memory_read(request.kind)) {
    request.bytes_left = byte_count(packet);
    request.lower_address = static_cast<unsigned>(packet.address() % 128) + leading_gap(packet);
  }
  requests[key] = request;
}

void Tlps::handle_completion(WordMap<Request>& requests, std::uint64_t key, const wire::Tlp& packet) {
  if (requests.find(key) == nullptr) {
    require(false, rules::kIoUnexpectedCompletion, packet, "answers nothing");
    return;
  }
  Request& request = requests[key];
  // With an abandoned request, nothing tells which of the two this completes.
  if (request.abandoned == 0) judge_completion(request, packet);
  if (const unsigned left = is_memory_read(request.kind) ? bytes_after(packet) : 0; left > 0) {
    request.lower_address = (request.lower_address + request.bytes_left - left) % 128;
    request.bytes_left = left;
    return;
  }
  ++findings_.tally().pairs;
  if (request.abandoned == 0) {
    requests.erase(key);
  } else {
    --request.abandoned;
    request.sent = {};
    request.bytes_left = 0;
  }
}

void Tlps::judge_completion(const Request& request, const wire::Tlp& packet) {
  using enum wire::CompletionStatus;
  if (request.sent.era == 0) return;
  const auto field = [&](bool holds, std::string_view fault) {
    require(holds, rules::kIoCompletionFields, packet, fault);
  };
  const wire::CompletionStatus status = packet.status();
  field(status <= kRequestRetry || status == kCompleterAbort, "has a reserved status");
  field(packet.has_data() == (status == kSuccess && !completes_without_data(request.kind)),
        packet.has_data() ? "has data" : "lacks its data");
  if (is_memory_read(request.kind) && packet.has_data()) {
    field(packet.get(tlp::kByteCount) == request.bytes_left % 4096, "has a wrong Byte Count");
    field(packet.get(tlp::kLowerAddress) == request.lower_address, "has a wrong Lower Address");
    field(packet.data.size() < request.bytes_left + request.lower_address % 4 + 4, "has too much data");
  }
  require(
      packet.get(tlp::kTrafficClass) == request.traffic_class && packet.get(tlp::kAttr) == request.attributes,
      rules::kIoCompletionClass, packet, "differs from its request");
  require(!is_config_write(request.kind) || status != kSuccess ||
              packet.get(tlp::kCompleter) == raw(request.target),
          rules::kIoCompleterId, packet, "has another Completer ID");
}

}  // namespace flitlab::check
