#include <sstream>

#include "c/handle.h"
#include "formats/decode/run.h"

namespace flitlab::capi {
namespace {

using formats::decode::Settings;

Expected<Settings> read_options(const char* options) {
  Settings settings;
  std::istringstream words{options == nullptr ? "" : options};
  for (std::string word; words >> word;) {
    std::string* choice = nullptr;
    if (word == "down" || word == "up") {
      choice = &settings.direction;
    } else if (word == "standard" || word == "lopt" || word == "pcie") {
      choice = &settings.layout;
    } else if (word == "flit-mode") {
      settings.flit_mode = true;
    } else if (word == "io-only") {
      settings.io_only = true;
    } else {
      return fail({}, "'{}' is not an option; expected down, up, standard, lopt, pcie, flit-mode or io-only",
                  word);
    }
    if (choice == nullptr) continue;
    if (!choice->empty() && *choice != word) return fail({}, "choose '{}' or '{}', not both", *choice, word);
    *choice = word;
  }
  return settings;
}

template <typename Decode>
flitlab_status give_decoded(flitlab_fabric& fabric, const char* kind, const char* options, const char** json,
                            std::string_view text, const Decode& decode) {
  if (kind == nullptr) return fabric.refuse_null("kind");
  if (json == nullptr) return fabric.refuse_null("json");
  Expected<std::string> document = read_options(options).and_then([&](const Settings& settings) {
    return check_options(kind, settings, {}, text.substr(0, formats::intake::Lines::kHeadBytes))
        .and_then([&] { return decode(settings); });
  });
  return document ? fabric.give(std::move(*document), json)
                  : fabric.refuse(FLITLAB_BAD_INPUT, document.error());
}

}  // namespace
}  // namespace flitlab::capi

using namespace flitlab;

flitlab_status flitlab_decode(flitlab_fabric* fabric, const char* kind, const void* bytes, size_t size,
                              const char* options, const char** json) {
  return capi::guarded(fabric, [&](flitlab_fabric& self) {
    if (bytes == nullptr && size > 0) return self.refuse_null("bytes");
    return capi::give_decoded(self, kind, options, json, "", [&](const capi::Settings& settings) {
      return formats::decode::bytes_to_json(kind, {static_cast<const std::uint8_t*>(bytes), size}, settings);
    });
  });
}

flitlab_status flitlab_decode_text(flitlab_fabric* fabric, const char* kind, const char* text,
                                   const char* options, const char** json) {
  return capi::guarded(fabric, [&](flitlab_fabric& self) {
    if (text == nullptr) return self.refuse_null("text");
    return capi::give_decoded(self, kind, options, json, text, [&](const capi::Settings& settings) {
      return formats::decode::text_to_json(kind, text, settings);
    });
  });
}
