#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "link/cachemem/receive_credits.h"
#include "wire/header68.h"
#include "wire/message.h"

namespace flitlab::cachemem {

using Credits = std::array<unsigned, wire::kCreditClasses>;

/// Returns credits in the headers of 68B flits (CXL 2.0 §4.2.2).
class CreditReturn : public ReceiveCredits<wire::kCreditClasses> {
 public:
  /// `way` is that of the messages received.
  CreditReturn(Direction way, const Credits& buffers)
      : ReceiveCredits{buffers},
        way_{way},
        mem_lsb_{static_cast<std::uint8_t>(wire::header68::mem_req_rsp_lsb(way))} {}

  /// The three credit fields of a flit header.
  [[gnu::always_inline]] std::uint32_t take_fields() {
    if (total_owed() != owed(wire::kMemReqRsp) + owed(wire::kMemData)) [[unlikely]] {
      return take_shared_fields();
    }
    return take_field(wire::kMemReqRsp) << mem_lsb_ | take_field(wire::kMemData)
                                                          << wire::header68::kDataCrd.lsb;
  }

 private:
  struct Grant {
    std::uint8_t credits;
    std::uint8_t mem_field;
  };
  /// By the credits that are owed, up to as many as a field can return.
  static constexpr auto kGrants = [] {
    using namespace wire::header68;  // NOLINT(google-build-using-namespace)
    std::array<Grant, credits_in(kCreditCount.max()) + 1> grants{};
    for (unsigned owed = 1; owed < grants.size(); ++owed) {
      grants[owed] = {static_cast<std::uint8_t>(credits_in(credit_count(owed))),
                      static_cast<std::uint8_t>(credit_count(owed) | kCreditIsMem.mask())};
    }
    return grants;
  }();

  [[gnu::always_inline]] std::uint32_t take_field(wire::CreditClass type) {
    const Grant most = kGrants[std::min<std::size_t>(owed(type), kGrants.size() - 1)];
    grant(type, most.credits);
    return type >= wire::kMemReqRsp ? most.mem_field : most.mem_field & wire::header68::kCreditCount.mask();
  }

  /// Of two classes that share a field, the one owed more goes first.
  [[gnu::noinline]] std::uint32_t take_shared_fields() {
    std::uint32_t bits = 0;
    for (const auto& [field, cache, mem, has_mem] : wire::header68::credit_fields(way_))
      bits |= field.of(take_field(has_mem && owed(mem) > owed(cache) ? mem : cache));
    return bits;
  }

  Direction way_;
  std::uint8_t mem_lsb_;
};

}  // namespace flitlab::cachemem
