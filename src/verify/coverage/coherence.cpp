// The changes of a line's state, as CXL.cache shows them: each request with each response that Table 19 of
// CXL 2.0 allows, and each snoop with each of Table 22.

#include "verify/coverage/flits.h"

namespace flitlab::coverage {
namespace {

using wire::Channel;
using wire::D2hReq;
using wire::D2hRsp;
using wire::H2dRsp;
using wire::Mesi;
using wire::Snoop;

constexpr unsigned kOpcodes = 32;
constexpr std::array kGrants{Mesi::kInvalid, Mesi::kShared, Mesi::kExclusive, Mesi::kModified, Mesi::kError};

wire::Message response_of(H2dRsp opcode, Mesi state) {
  return opcode == H2dRsp::kGo ? make_go(state, 0) : make_response(opcode, 0);
}

std::string_view grant_suffix(Mesi state) {
  constexpr std::array<std::string_view, kGrants.size()> kSuffixes{"-I", "-S", "-E", "-M", "-Err"};
  const auto index = static_cast<std::size_t>(std::ranges::find(kGrants, state) - kGrants.begin());
  return index < kSuffixes.size() ? kSuffixes[index] : " of a reserved state";
}

std::string answer_name(Flits flits, D2hReq request, H2dRsp response, Mesi state) {
  return bin_name("coherence", flits, "{} -> {}{}", opcode_name(make_request(request, {}, 0)),
                  opcode_name(response_of(response, state)),
                  response == H2dRsp::kGo ? grant_suffix(state) : "");
}
std::string snoop_name(Flits flits, Snoop snoop, D2hRsp response) {
  return bin_name("coherence", flits, "{} -> {}", opcode_name(make_snoop(snoop, {}, 0)),
                  opcode_name(make_snoop_response(response, 0)));
}
std::string current_name(Flits flits) { return bin_name("coherence", flits, "RdCurr -> data"); }
std::string bogus_name(Flits flits) { return bin_name("coherence", flits, "an eviction's data is Bogus"); }

std::string_view why_no_answer(D2hReq request, const wire::Message& response) {
  if (granted(response) == Mesi::kError) return "a scenario cannot aim a cache at an address without memory";
  if (is_read(request) && granted(response) == Mesi::kInvalid)
    return "our home agents always grant a read its copy";
  if (request == D2hReq::kRdAny && granted(response) == Mesi::kModified)
    return "our home agents share a line that RdAny finds in another cache";
  if (request == D2hReq::kCleanEvict && h2d_opcode(response) == H2dRsp::kGoWritePull)
    return "our home agents never pull clean data";
  return {};
}

void list_answers(Bins& bins, Flits flits, D2hReq request) {
  for (unsigned code = 0; code < kOpcodes / 2; ++code) {
    const auto opcode = static_cast<H2dRsp>(code);
    for (const Mesi state : std::span{kGrants}.first(opcode == H2dRsp::kGo ? kGrants.size() : 1)) {
      const wire::Message response = response_of(opcode, state);
      if (answers(response, request) && is_last(response, request))
        bins.push_back({answer_name(flits, request, opcode, state), why_no_answer(request, response)});
    }
  }
}

void list_snoop_responses(Bins& bins, Flits flits, Snoop snoop) {
  for (unsigned code = 0; code < kOpcodes; ++code) {
    const auto response = static_cast<D2hRsp>(code);
    if (!answers(response, snoop)) continue;
    const bool downgrade = snoop == Snoop::kCur && leaves_shared(response);
    bins.push_back(
        {snoop_name(flits, snoop, response), downgrade ? "our caches keep their state on SnpCur" : ""});
  }
}

}  // namespace

void list_coherence(Bins& bins) {
  for (const Flits flits : kFlitModes) {
    bins.push_back({current_name(flits)});
    for (unsigned code = 0; code < kOpcodes; ++code) {
      if (is_modelled(static_cast<D2hReq>(code))) list_answers(bins, flits, static_cast<D2hReq>(code));
    }
    for (const Snoop snoop : {Snoop::kData, Snoop::kInv, Snoop::kCur})
      list_snoop_responses(bins, flits, snoop);
    bins.push_back({bogus_name(flits)});
  }
}

void CoherenceSeen::handle(const wire::Message& message) {
  if (is_mem(message.channel)) return;
  const std::pair id{cache_id(message), queue_id(message)};
  switch (message.channel) {
    case Channel::kD2hReq: requests_[id] = request_opcode(message); break;
    case Channel::kH2dReq: snoops_[id.second] = snoop_opcode(message); break;
    case Channel::kD2hData: bogus_ |= message.get(wire::d2h_data::kBogus) != 0; break;
    case Channel::kD2hRsp:
      if (const auto snoop = snoops_.extract(id.second))
        snooped_.emplace(snoop.mapped(), d2h_opcode(message));
      break;
    default:
      const auto request = requests_.find(id);
      if (request == requests_.end()) break;
      if (message.channel == Channel::kH2dData) {
        read_current_ |= request->second == D2hReq::kRdCurr;
      } else if (is_last(message, request->second)) {
        answered_.emplace(request->second, h2d_opcode(message), granted(message));
      }
  }
}

void CoherenceSeen::report(Flits flits, Hits& hits) const {
  for (const auto& [request, response, state] : answered_)
    hits.insert(answer_name(flits, request, response, state));
  for (const auto& [snoop, response] : snooped_) hits.insert(snoop_name(flits, snoop, response));
  if (read_current_) hits.insert(current_name(flits));
  if (bogus_) hits.insert(bogus_name(flits));
}

}  // namespace flitlab::coverage
