#include "link/arbmux/arbmux.h"

#include <fmt/core.h>

#include "base/rules/arbmux.h"
#include "wire/almp.h"

namespace flitlab::arbmux {

void ArbMux::handle_recovery() {
  io_.handle_recovery();
  if (has_cachemem_) cachemem_.handle_recovery();
}

std::optional<ArbMux::Fault> ArbMux::handle_almp(const wire::Flit68& flit) {
  may_speak_ = true;
  const std::optional<std::uint32_t> word = wire::almp_word(flit);
  if (!word) return Fault{.cause = "the four copies of an ALMP differ"};
  const std::optional<wire::Almp> almp = wire::decode_almp(*word);
  if (!almp) return Fault{&rules::kAlmpEncoding, fmt::format("ALMP {:08x}h has a reserved encoding", *word)};
  if (almp->vlsm == wire::VlsmId::kCacheMem && !has_cachemem_) {
    return Fault{&rules::kUnexpectedAlmp, fmt::format("{} on a link with CXL.io only", to_string(*almp))};
  }
  Vlsm& vlsm = almp->vlsm == wire::VlsmId::kIo ? io_ : cachemem_;
  const Rule* broken = vlsm.handle_almp(*almp);
  if (broken == nullptr) return std::nullopt;
  return Fault{broken, fmt::format("{} came {} {}", to_string(*almp),
                                   vlsm.synchronizing() ? "during status synchronization in" : "in", name(vlsm.state()))};
}

wire::Flit68 ArbMux::poll_almp() { return wire::almp_flit68(encode((io_.has_almp() ? io_ : cachemem_).poll_almp())); }

}  // namespace flitlab::arbmux
