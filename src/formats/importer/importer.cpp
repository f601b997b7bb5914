#include "formats/importer/importer.h"

#include "formats/importer/sketch.h"
#include "formats/intake/lines.h"

namespace flitlab::formats::importer {
namespace {

constexpr std::size_t kMaxImportBytes = std::size_t{1} << 20U;

Expected<Imported> import_lines(intake::Lines lines) {
  std::string text;
  while (const std::optional<std::string_view> line = lines.next()) {
    text.append(*line).push_back('\n');
    if (text.size() > kMaxImportBytes) return fail(lines.name(), "it is larger than the limit of 1 MiB");
  }
  if (const Expected<> status = lines.status(); !status) return tl::unexpected{status.error()};
  const bool opencis =
      text.find("port_configs") != std::string::npos || text.find("vppb_counts") != std::string::npos;
  return (opencis ? sketch_opencis : sketch_qemu)(text, lines.name()).and_then([&](const Sketch& sketch) {
    return sketch.check().map(
        [&] { return Imported{opencis ? "opencis" : "qemu", sketch.text(), sketch.notes()}; });
  });
}

}  // namespace

Expected<Imported> import_text(std::string_view text, const std::string& file) {
  return import_lines(intake::Lines::of(std::string{text}, file));
}

Expected<Imported> import_file(const std::string& path) {
  return intake::Lines::open(path).and_then(import_lines);
}

}  // namespace flitlab::formats::importer
