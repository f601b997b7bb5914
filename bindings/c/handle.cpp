#include "c/handle.h"

#include "formats/scenario/stages.h"

flitlab_status flitlab_fabric::refuse(flitlab_status status, const flitlab::Error& error) {
  return refuse(status, "{}{}{}", error.where, error.where.empty() ? "" : ": ", error.cause);
}

flitlab_status flitlab_fabric::refuse_null(const char* argument) {
  return refuse(FLITLAB_NULL_ARGUMENT, "`{}` is null", argument);
}

flitlab_status flitlab_fabric::give(std::string answer, const char** out) {
  text = std::move(answer);
  *out = text.c_str();
  return FLITLAB_OK;
}

flitlab::fabric::Simulation& flitlab_fabric::built() {
  if (!simulation) {
    simulation = std::make_unique<flitlab::fabric::Simulation>(*description);
    // NOLINTNEXTLINE(modernize-loop-convert): a part may make another, which is then told at once.
    for (std::size_t i = 0, count = parts.size(); i < count; ++i) parts[i]->handle_built(*simulation);
  }
  return *simulation;
}

namespace flitlab::capi {
namespace {

void set_message(flitlab_fabric& handle, const char* message) noexcept {
  try {
    handle.message = message;
  } catch (const std::bad_alloc&) {
    handle.message.clear();
  }
}

flitlab_status may_load(flitlab_fabric& fabric, const char* too_late) {
  if (fabric.description) return fabric.refuse(FLITLAB_OUT_OF_ORDER, "{}", too_late);
  if (!fabric.has_external_end) return FLITLAB_OK;
  return fabric.refuse(FLITLAB_OUT_OF_ORDER,
                       "the handle runs compliance tests, which bring their own scenarios");
}

flitlab_status load(flitlab_fabric& fabric, const Expected<std::string>& text, const std::string& file) {
  if (const flitlab_status status = may_load(fabric, "the handle has a scenario already");
      status != FLITLAB_OK)
    return status;
  if (!text) return fabric.refuse(FLITLAB_BAD_INPUT, text.error());
  auto document = formats::scenario::read_document(*text, file, fabric.settings);
  auto description = document.and_then(formats::scenario::resolve);
  if (!description) return fabric.refuse(FLITLAB_BAD_INPUT, description.error());
  fabric.document = std::move(*document);
  fabric.description = std::move(*description);
  return FLITLAB_OK;
}

}  // namespace

flitlab_status enter(flitlab_fabric* handle) noexcept {
  if (handle == nullptr) return FLITLAB_NULL_ARGUMENT;
  if (handle->busy || handle->broken) {
    set_message(*handle, handle->busy ? "a callback may not call flitlab on its own handle"
                                      : "an earlier call was cut short; the handle can only be destroyed");
    return FLITLAB_OUT_OF_ORDER;
  }
  handle->busy = true;
  return FLITLAB_OK;
}

flitlab_status note_exception(flitlab_fabric& handle, flitlab_status status, const char* what) noexcept {
  handle.broken = handle.simulation != nullptr;
  set_message(handle, what);
  return status;
}

}  // namespace flitlab::capi

using flitlab::capi::guarded;

int flitlab_abi_version() { return FLITLAB_ABI_VERSION; }

const char* flitlab_version() { return FLITLAB_VERSION; }

flitlab_fabric* flitlab_create() {
  return new (std::nothrow) flitlab_fabric;  // NOLINT(*-owning-memory): the caller owns it.
}

void flitlab_destroy(flitlab_fabric* fabric) {
  if (fabric != nullptr && fabric->busy)
    return;       // From a callback: the call below it still needs the handle.
  delete fabric;  // NOLINT(*-owning-memory)
}

const char* flitlab_message(const flitlab_fabric* fabric) {
  return fabric == nullptr ? "the handle is null" : fabric->message.c_str();
}

flitlab_status flitlab_set(flitlab_fabric* fabric, const char* setting) {
  return guarded(fabric, [&](flitlab_fabric& self) {
    if (setting == nullptr) return self.refuse_null("setting");
    const flitlab_status status = flitlab::capi::may_load(self, "settings come before the scenario");
    if (status == FLITLAB_OK) self.settings.emplace_back(setting);
    return status;
  });
}

flitlab_status flitlab_load_file(flitlab_fabric* fabric, const char* path) {
  return guarded(fabric, [&](flitlab_fabric& self) {
    if (path == nullptr) return self.refuse_null("path");
    return flitlab::capi::load(self, flitlab::formats::scenario::read_file(path), path);
  });
}

flitlab_status flitlab_load_text(flitlab_fabric* fabric, const char* toml) {
  return guarded(fabric, [&](flitlab_fabric& self) {
    if (toml == nullptr) return self.refuse_null("toml");
    return flitlab::capi::load(self, std::string{toml}, "scenario");
  });
}
