#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "fabric/simulation.h"
#include "flitlab/flitlab.h"
#include "formats/scenario/document.h"
#include "formats/text.h"

namespace flitlab::capi {

/// What one group of calls keeps in a handle. It is destroyed before the simulation.
class Part {
 public:
  Part() = default;
  Part(const Part&) = delete;
  Part(Part&&) = delete;
  Part& operator=(const Part&) = delete;
  Part& operator=(Part&&) = delete;
  virtual ~Part() = default;

  /// Once, when the system has been built and nothing has run. A part that is made later is told at once.
  virtual void handle_built(fabric::Simulation& /*simulation*/) {}
};

}  // namespace flitlab::capi

namespace flitlab::fabric {
class Checkers;
}

/// Empty, then loaded, and built by the first call that needs the system.
struct flitlab_fabric {  // NOLINT(readability-identifier-naming): its name in C.
  std::string message;
  std::string text;  ///< What the last call gave back.
  std::vector<std::string> settings;
  flitlab::formats::scenario::Node document;                ///< From which `description` was made.
  std::optional<flitlab::fabric::Description> description;  ///< May be changed until the system is built.
  std::unique_ptr<flitlab::fabric::Simulation> simulation;
  std::vector<std::unique_ptr<flitlab::capi::Part>> parts;
  int (*interrupted)(void*) = nullptr;
  void* interrupt_context = nullptr;
  bool has_external_end = false;  ///< Only the caller can move that end, so no call may wait for the fabric.
  bool has_run = false;
  bool busy = false;    ///< In a call, so another can only come from a callback.
  bool broken = false;  ///< An exception has left the system halfway through something.

  /// Sets the message, and returns `status`.
  template <typename... Args>
  flitlab_status refuse(flitlab_status status, fmt::format_string<Args...> why, Args&&... args) {
    message = flitlab::formats::printable(fmt::format(why, std::forward<Args>(args)...));
    return status;
  }
  flitlab_status refuse(flitlab_status status, const flitlab::Error& error);
  /// For FLITLAB_NULL_ARGUMENT.
  flitlab_status refuse_null(const char* argument);
  /// Keeps `answer`, and points `out` at it.
  flitlab_status give(std::string answer, const char** out);

  /// Asks the function of flitlab_on_interrupt().
  [[nodiscard]] bool is_interrupted() const {
    return interrupted != nullptr && interrupted(interrupt_context) != 0;
  }

  /// Builds it if need be. There must be a description.
  flitlab::fabric::Simulation& built();

  /// The one part of that type, made on first use.
  template <typename T>
  T& part() {
    for (const auto& held : parts) {
      if (auto* found = dynamic_cast<T*>(held.get())) return *found;
    }
    auto made = std::make_unique<T>();
    T& result = *made;
    parts.push_back(std::move(made));
    if (simulation) result.handle_built(*simulation);
    return result;
  }
};

namespace flitlab::capi {

/// FLITLAB_OK if a call may begin.
flitlab_status enter(flitlab_fabric* handle) noexcept;
flitlab_status note_exception(flitlab_fabric& handle, flitlab_status status, const char* what) noexcept;

/// Every exported function is `return guarded(handle, [&](flitlab_fabric& fabric) { ... });`.
template <typename Body>
flitlab_status guarded(flitlab_fabric* handle, const Body& body) noexcept {
  flitlab_status status = enter(handle);
  if (status != FLITLAB_OK) return status;
  try {
    status = body(*handle);
  } catch (const std::bad_alloc&) {
    status = note_exception(*handle, FLITLAB_NO_MEMORY, "out of memory");
  } catch (const std::exception& exception) {
    status = note_exception(*handle, FLITLAB_INTERNAL, exception.what());
  } catch (...) {
    status = note_exception(*handle, FLITLAB_INTERNAL, "a callback threw");
  }
  handle->busy = false;
  return status;
}

/// The same for a call that needs a scenario.
template <typename Body>
flitlab_status when_loaded(flitlab_fabric* handle, const Body& body) noexcept {
  return guarded(handle, [&](flitlab_fabric& fabric) -> flitlab_status {
    if (!fabric.description) return fabric.refuse(FLITLAB_OUT_OF_ORDER, "no scenario has been loaded");
    return body(fabric);
  });
}

/// And for one that needs an enumerated fabric.
template <typename Body>
flitlab_status when_booted(flitlab_fabric* handle, const Body& body) noexcept {
  return when_loaded(handle, [&](flitlab_fabric& fabric) -> flitlab_status {
    if (!fabric.simulation || fabric.simulation->phase() < fabric::Simulation::Phase::kTraffic)
      return fabric.refuse(FLITLAB_OUT_OF_ORDER, "the fabric has not booted yet");
    return body(fabric);
  });
}

/// A simulator copies the `output string` of a DPI call whether or not the call has failed.
inline void clear_text(const char** text) {
  if (text != nullptr) *text = "";
}

/// Advances time until `done`. FLITLAB_FAILED, with no message, if all falls quiet first.
flitlab_status wait_until(flitlab_fabric& fabric, const std::function<bool()>& done);
/// FLITLAB_OK if a call may wait for the fabric.
flitlab_status may_wait(flitlab_fabric& fabric);

/// Turns the checker on, if it is not, and flitlab_results() reports it. It builds the system, of which
/// nothing may have run.
fabric::Checkers& checkers(flitlab_fabric& fabric);

/// The index of the part of the description that has that name.
template <typename Parts>
Expected<std::size_t> index_of(const Parts& parts, const char* name, std::string_view what) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].name == name) return i;
  }
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const auto& part : parts) names.push_back(part.name);
  if (names.empty()) return fail({}, "the scenario has no {}", what);
  return fail({}, "no {} is called '{}'; {}", what, name, formats::suggestion(name, names));
}

}  // namespace flitlab::capi
