#include "formats/decode/decode.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "formats/decode/kinds/kernel_log.h"
#include "formats/decode/kinds/kinds.h"
#include "formats/decode/lspci/config.h"
#include "formats/decode/run.h"
#include "formats/decode/streams.h"
#include "formats/intake/reader.h"
#include "formats/text.h"

namespace flitlab::formats::decode {
namespace {

using intake::Content;

struct Kind {
  std::string_view name;
  Content content = Content::kPackets;
  MakeDecoder make = nullptr;  ///< None for a configuration space, which is no stream of units.
  /// As in intake::Options, and told whether TLPs and DLLPs are Flit Mode's.
  std::size_t (*size)(ByteView start, bool flit_mode) = nullptr;
  bool (*sound)(ByteView packet) = nullptr;
  bool messages = false;
};

constexpr auto kDecodeKinds = std::to_array<Kind>({
    {"ts", Content::kOrderedSets, make_ordered_set_decoder},
    {"almp", Content::kPackets, make_almp_decoder, almp_size},
    {"flit68", Content::kFlits68, make_flit68_decoder, nullptr, nullptr, true},
    {"flit256", Content::kFlits256, make_flit256_decoder, nullptr, nullptr, true},
    {"tlp", Content::kPackets, make_tlp_decoder, tlp_size, tlp_sound},
    {"dllp", Content::kPackets, make_dllp_decoder, dllp_size, dllp_sound},
    {"mctp", Content::kPackets, make_mctp_decoder, mctp_size, mctp_sound, true},
    {"cci", Content::kPackets, make_cci_decoder, cci_size},
    {"config"},
});

Expected<const Kind*> find_kind(std::string_view name) {
  const auto* kind = std::ranges::find(kDecodeKinds, lower_case(name), &Kind::name);
  if (kind != kDecodeKinds.end()) return kind;
  std::vector<std::string> names(kDecodeKinds.size());
  std::ranges::transform(kDecodeKinds, names.begin(), &Kind::name);
  return fail("flitlab decode", "'{}' is no kind: choose from {}", name, either(names));
}

Expected<Context> context_of(const Settings& settings) {
  constexpr std::array<std::string_view, 3> kLayouts{"standard", "lopt", "pcie"};  // By Layout256.
  Context context{.flit_mode = settings.flit_mode, .io_only = settings.io_only};
  if (const std::string way = lower_case(settings.direction); !way.empty()) {
    if (way != "down" && way != "up") return fail("--direction " + settings.direction, "expected down or up");
    context.way = way == "down" ? Direction::kDown : Direction::kUp;
  }
  if (!settings.layout.empty()) {
    const auto* layout = std::ranges::find(kLayouts, lower_case(settings.layout));
    if (layout == kLayouts.end())
      return fail("--layout " + settings.layout, "expected standard, lopt or pcie");
    context.layout = static_cast<wire::Layout256>(layout - kLayouts.begin());
  }
  return context;
}

Expected<> read_units(const Kind& kind, const Context& context, intake::Options options, intake::Lines& lines,
                      Report& report) {
  options.content = kind.content;
  options.way = context.way;
  if (kind.size) options.packet_size = [&](ByteView start) { return kind.size(start, context.flit_mode); };
  if (kind.sound) options.packet_sound = kind.sound;
  Streams streams{kind.make, context, report};
  const Expected<intake::Summary> summary = intake::read(lines, options, streams);
  if (!summary) return tl::unexpected{summary.error()};
  for (const std::string& sentence : summary->notes) report.note(sentence);
  streams.finish();
  if (const auto& refusal = streams.refusal()) return fail(lines.where(refusal->line), "{}", refusal->cause);
  if (report.tally().records() > 0) return {};
  std::string notes;
  for (const std::string& sentence : summary->notes) notes += (notes.empty() ? ". " : " ") + sentence;
  return fail(lines.name(), "holds no {} to decode{}", kind.name, notes);
}

Expected<> read_bytes(const Kind& kind, const Context& context, ByteView bytes, Report& report) {
  if (!kind.make) return decode_config(bytes, report);
  const std::size_t size = kind.content == Content::kFlits68    ? kFramedFlitBytes
                           : kind.content == Content::kFlits256 ? wire::kFlit256Bytes
                                                                : bytes.size();
  Streams streams{kind.make, context, report};
  for (std::uint64_t number = 1; !bytes.empty(); ++number) {
    if (bytes.size() < size) {
      streams.reject({number, fmt::format("a flit has {} bytes, and {} are left", size, bytes.size())});
      break;
    }
    streams.take({{.line = number}, kind.content, bytes.first(size)});
    bytes = bytes.subspan(size);
  }
  streams.finish();
  if (const auto& refusal = streams.refusal()) return fail("input", "{}", refusal->cause);
  return {};
}

bool is_log(const Kind& kind, const intake::Options& options, std::string_view head) {
  return kind.name == "tlp" && !options.format && is_kernel_log(head);
}

/// The first that was given of those on how to read bytes. Empty if none was.
std::string_view reading_option(const Settings& settings, const intake::Options& options) {
  for (const auto& [given, name] : {std::pair{!settings.direction.empty(), "--direction"},
                                    {options.format.has_value(), "--format"},
                                    {options.order.has_value(), "--byte-order"},
                                    {!options.probes.empty(), "--data"},
                                    {options.word_bits.has_value(), "--word-bits"},
                                    {options.raw_lanes, "--raw-lanes"}}) {
    if (given) return name;
  }
  return {};
}

Report json_into(std::string& document) {
  return {{.json = true}, [&document](std::string_view text) {
            document += text;
            return Expected<>{};
          }};
}

}  // namespace

Expected<Content> content_of(std::string_view kind) {
  return find_kind(kind).map([](const Kind* found) { return found->content; });
}

Expected<> check_options(std::string_view kind, const Settings& settings, const intake::Options& options,
                         std::string_view head) {
  const Expected<const Kind*> found = find_kind(kind);
  if (!found) return tl::unexpected{found.error()};
  const Kind& row = **found;
  if (!settings.layout.empty() && row.content != Content::kFlits256)
    return fail("--layout", "this is for flit256, not for {}", row.name);
  if (settings.flit_mode && row.name != "tlp" && row.name != "dllp")
    return fail("--flit-mode", "this is for tlp and dllp, not for {}", row.name);
  if (settings.io_only && row.content != Content::kFlits68 && row.content != Content::kFlits256)
    return fail("--io-only", "this is for flit68 and flit256, not for {}", row.name);
  const std::string_view option = reading_option(settings, options);
  if (option.empty() || (row.make != nullptr && !is_log(row, options, head))) return {};
  return fail(std::string{option}, "this is for captured bytes, not for {}",
              row.make != nullptr ? "a kernel log" : "a configuration space");
}

Expected<> decode_file(std::string_view kind, const Settings& settings, intake::Options options,
                       intake::Lines& lines, Report& report) {
  const Expected<const Kind*> found = find_kind(kind);
  if (!found) return tl::unexpected{found.error()};
  const Expected<Context> context = context_of(settings);
  if (!context) return tl::unexpected{context.error()};
  const Kind& row = **found;
  if (row.messages) report.promise_messages();

  const bool log = is_log(row, options, lines.head());
  const Expected<> read = !row.make ? decode_config(lines, report)
                          : log     ? decode_kernel_log(lines, context->flit_mode, report)
                                    : read_units(row, *context, std::move(options), lines, report);
  return read ? report.finish() : read;
}

Expected<std::string> text_to_json(std::string_view kind, std::string_view text, const Settings& settings) {
  std::string document;
  Report report = json_into(document);
  intake::Lines lines = intake::Lines::of(std::string{text});
  if (const Expected<> done = decode_file(kind, settings, {}, lines, report); !done)
    return tl::unexpected{done.error()};
  return document;
}

Expected<std::string> bytes_to_json(std::string_view kind, ByteView bytes, const Settings& settings) {
  const Expected<const Kind*> found = find_kind(kind);
  if (!found) return tl::unexpected{found.error()};
  const Expected<Context> context = context_of(settings);
  if (!context) return tl::unexpected{context.error()};
  if (bytes.empty()) return fail("input", "holds no {} to decode", kind);

  std::string document;
  Report report = json_into(document);
  if ((*found)->messages) report.promise_messages();
  Expected<> done = read_bytes(**found, *context, bytes, report);
  if (done) done = report.finish();
  if (!done) return tl::unexpected{done.error()};
  return document;
}

}  // namespace flitlab::formats::decode
