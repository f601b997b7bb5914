#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>

#include "cli/fm_arguments.h"
#include "formats/quantity.h"
#include "switch/mem/mrd.h"

namespace flitlab::cli {
namespace {

constexpr std::size_t kMostBatchBytes = std::size_t{16} << 20U;
constexpr std::uint64_t kLeastMrd = std::uint64_t{1} << sw::Mrd::kMinExponent;

Expected<std::string> read_batch_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  for (std::array<char, 4096> block{}; file.good() && text.size() <= kMostBatchBytes;) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad())
    return fail(path, "cannot be read: {}", std::generic_category().message(errno));
  if (text.size() > kMostBatchBytes)
    return fail(path, "it is over the limit of {}", formats::format_bytes(kMostBatchBytes));
  return text;
}

/// Takes the first line off `text`. It ends with LF, CR LF or CR.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

/// Hands `take` each use of `option`, and each line of --file that is not blank or a comment.
void for_each_item(Words& words, const std::string& option, const std::vector<std::string>& keys,
                   const std::function<void(Words&)>& take) {
  bool any = false;
  const auto add = [&](const std::string& where, std::string_view pairs) {
    Words item{where, pairs, keys};
    take(item);
    if (item.error()) words.refuse(*item.error());
    any = true;
  };
  for (const std::string& pairs : words.texts(option)) add(fmt::format("{} {}", option, pairs), pairs);
  if (const std::optional<std::string> path = words.text("--file")) {
    const Expected<std::string> text = read_batch_file(*path);
    if (!text) words.refuse(text.error());
    std::string_view rest = text ? *text : std::string_view{};
    for (std::size_t number = 1; !words.error() && !rest.empty(); ++number) {
      std::string_view line = take_line(rest);
      line = line.substr(0, line.find('#'));
      if (line.find_first_not_of(" \t") != std::string_view::npos)
        add(fmt::format("{}:{}", *path, number), line);
    }
  }
  if (!any) words.refuse(option, "give it at least once, or a --file that lists some");
}

std::uint16_t size_exponent(Words& item) {
  const std::string given = item.needed("size");
  const std::uint64_t size = formats::parse_exact_bytes(given).value_or(0);
  if (!std::has_single_bit(size) || size < kLeastMrd || size > std::uint64_t{1} << sw::Mrd::kMaxExponent)
    item.refuse("size",
                fmt::format("an MRD's size is a power of two from 4KiB to 4PiB, and '{}' is none", given));
  return static_cast<std::uint16_t>(std::countr_zero(size));
}

/// A removal goes by the base, but takes the other keys too, so that one list serves to set and to remove.
wire::cci::MrdEntry read_mrd(Words& item, bool remove) {
  wire::cci::MrdEntry mrd{.base = item.bytes("base", item.needed("base"), kLeastMrd),
                          .vcs = item.number<std::uint8_t>("vcs").value_or(0)};
  if (!remove || item.text("size").has_value()) mrd.exponent = size_exponent(item);
  if (!remove || item.text("target").has_value())
    mrd.target = static_cast<std::uint16_t>(item.whole("target", item.needed("target"), 0xFFFF));
  mrd.target_base = item.bytes("target_base", item.text("target_base").value_or("0"), kLeastMrd);
  const bool writable = item.boolean("writable").value_or(true);
  const bool secure = item.boolean("secure").value_or(false);
  mrd.attributes = mgmt::client::mrd_attributes(writable, secure, item.boolean("cacheable").value_or(true));
  if (!remove) return mrd;
  wire::cci::MrdEntry removal{.base = mrd.base, .vcs = mrd.vcs};
  removal.action = wire::cci::MrdEntry::Action::kRemove;
  return removal;
}

/// Of two MRDs with one base, a switch would keep the second without a word.
class Bases {
 public:
  /// `only` is the item's one switch, if it is not for all.
  void claim(Words& item, const wire::cci::MrdEntry& mrd, std::optional<mgmt::client::Eid> only) {
    std::vector<Claim>& claims = claims_[{mrd.vcs, mrd.base}];
    for (const Claim& earlier : claims) {
      if (!only || !earlier.only || only == earlier.only)
        item.refuse("base", fmt::format("{:#x} is given already, by {}", mrd.base, earlier.where));
    }
    claims.push_back({only, item.where()});
  }

 private:
  struct Claim {
    std::optional<mgmt::client::Eid> only;
    std::string where;
  };
  std::map<std::pair<std::uint8_t, std::uint64_t>, std::vector<Claim>> claims_;  // By VCS and base.
};

}  // namespace

mgmt::client::op::ChangeMrds read_mrds(Words& words, const std::vector<mgmt::client::Eid>& switches,
                                       bool remove) {
  const std::vector<std::string> keys{"eid",         "vcs",      "base",   "size",     "target",
                                      "target_base", "writable", "secure", "cacheable"};
  Bases bases;
  mgmt::client::op::ChangeMrds change;
  for_each_item(words, "--mrd", keys, [&](Words& item) {
    const wire::cci::MrdEntry mrd = read_mrd(item, remove);
    const auto only = item.number<mgmt::client::Eid>("eid");
    if (only && std::ranges::count(switches, *only) == 0) item.refuse("eid", "no --eid names this switch");
    bases.claim(item, mrd, only);
    for (const mgmt::client::Eid eid : switches) {
      if (only.value_or(eid) == eid) change.entries[eid].push_back(mrd);
    }
  });
  return change;
}

mgmt::client::op::AccessRegisters read_accesses(Words& words) {
  using Access = wire::cci::RegisterAccess;
  mgmt::client::op::AccessRegisters batch;
  for_each_item(words, "--access", {"vcs", "vppb", "space", "offset", "value"}, [&](Words& item) {
    const auto value = item.number<std::uint32_t>("value");
    batch.accesses.push_back(
        {.vcs = item.number<std::uint8_t>("vcs").value_or(0),
         .vppb = item.number<std::uint8_t>("vppb", Access::kUpstreamPort - 1).value_or(Access::kUpstreamPort),
         .space = static_cast<Access::Space>(item.choice("space", {"config", "component"}).value_or(0)),
         .write = static_cast<std::uint8_t>(value.has_value()),
         .offset = static_cast<std::uint32_t>(item.whole("offset", item.needed("offset"), 0xFFFF'FFFF)),
         .value = value.value_or(0)});
  });
  return batch;
}

}  // namespace flitlab::cli
