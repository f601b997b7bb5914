#include "link/io/memory.h"

namespace flitlab::io {

std::optional<wire::Tlp> Memory::serve(regs::Function& function, const wire::Tlp& request,
                                       std::uint64_t offset) {
  if (request.kind() == wire::TlpKind::kMRd) {
    ++served_.reads;
    std::vector<std::uint32_t> dwords(request.length());
    for (std::uint32_t& dword : dwords) {
      if (const Dwords* line = lines_.find(offset / kLineBytes)) dword = line->at(offset % kLineBytes / 4);
      offset += 4;
    }
    return completion(request, function.id(), wire::CompletionStatus::kSuccess, dwords);
  }
  if (request.kind() != wire::TlpKind::kMWr) return function.refuse(request);
  if (request.get(wire::tlp::kPoisoned) != 0) {
    function.log({regs::aer::Cause::kPoisonedTlp, &request});
    return std::nullopt;
  }
  for (std::size_t i = 0; i < request.length(); ++i) {
    const std::uint64_t at = offset + 4 * i;
    std::uint32_t& dword = lines_[at / kLineBytes].at(at % kLineBytes / 4);
    dword ^= (dword ^ request.dword(i)) & request.enabled_bits(i);
  }
  ++served_.writes;
  for (const Watcher& watcher : watchers_) watcher(offset, request.data);
  return std::nullopt;
}

}  // namespace flitlab::io
