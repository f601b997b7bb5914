// flitlab._core: the C interface, without the GIL. flitlab/__init__.py is what users see.

#include <pybind11/pybind11.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "flitlab/flitlab.h"

namespace {

namespace py = pybind11;
using Clock = std::chrono::steady_clock;

[[noreturn]] void raise(const char* type, std::string_view message) {
  PyErr_SetObject(py::module_::import("flitlab._errors").attr(type).ptr(), py::str{message}.ptr());
  throw py::error_already_set{};
}

/// C would take the text to end at a null character.
const char* whole(const std::string& text) {
  if (text.find('\0') != std::string::npos) raise("InputError", "the text has a null character");
  return text.c_str();
}

class Handle {
 public:
  Handle() { call(flitlab_on_interrupt, &Handle::has_signal, this); }

  /// Raises unless it gives FLITLAB_OK or one of `Also`.
  template <flitlab_status... Also, typename Function, typename... Args>
  flitlab_status call(Function function, Args... args) {
    if (std::exchange(in_use_, true))
      raise("Error", "the fabric is in use by another thread or a signal handler");
    flitlab_status status = FLITLAB_OK;
    {
      const py::gil_scoped_release unlocked;
      status = function(fabric_.get(), args...);
    }
    in_use_ = false;
    if (status == FLITLAB_OK || ((status == Also) || ...)) return status;
    if (status == FLITLAB_INTERRUPTED) throw py::error_already_set{};
    if (status == FLITLAB_NO_MEMORY) throw std::bad_alloc{};
    raise(status == FLITLAB_BAD_INPUT ? "InputError" : "Error", message());
  }

  /// For a function whose last argument takes text.
  template <typename Function, typename... Args>
  std::string text(Function function, Args... args) {
    const char* answer = nullptr;
    call(function, args..., &answer);
    return answer;
  }

  [[nodiscard]] const char* message() const { return flitlab_message(fabric_.get()); }

 private:
  /// It looks seldom, since a busy thread may keep it waiting for the GIL.
  static int has_signal(void* context) {
    Handle& self = *static_cast<Handle*>(context);
    if (Clock::now() < self.next_look_) return 0;
    const py::gil_scoped_acquire locked;
    self.next_look_ = Clock::now() + std::chrono::milliseconds{50};
    return PyErr_CheckSignals();
  }

  std::unique_ptr<flitlab_fabric, void (*)(flitlab_fabric*)> fabric_{flitlab_create(), flitlab_destroy};
  bool in_use_ = false;  // The GIL guards it.
  Clock::time_point next_look_;
};

template <auto Function>
void plain(Handle& self) {
  self.call(Function);
}

template <auto Function>
void with_text(Handle& self, const std::string& text) {
  self.call(Function, whole(text));
}

std::int64_t now(Handle& self) {
  std::int64_t time = 0;
  self.call(flitlab_now, &time);
  return time;
}

py::tuple region(Handle& self, const std::string& name) {
  const char* host = nullptr;
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  self.call(flitlab_region, whole(name), &host, &base, &size);
  return py::make_tuple(host, base, size);
}

py::bytes read_memory(Handle& self, const std::string& host, std::uint64_t address, std::size_t size) {
  std::string data(size, '\0');
  self.call(flitlab_read, whole(host), address, data.data(), size);
  return data;
}

void write_memory(Handle& self, const std::string& host, std::uint64_t address, const std::string& data) {
  self.call(flitlab_write, whole(host), address, data.data(), data.size());
}

std::string manage(Handle& self, const std::string& step) {
  const char* json = nullptr;
  self.call<FLITLAB_FAILED>(flitlab_manage, whole(step), &json);
  if (json == nullptr) raise("Error", self.message());
  return json;
}

py::tuple command(Handle& self, std::uint8_t eid, std::uint16_t opcode, const std::string& input) {
  std::uint16_t code = 0;
  std::size_t size = 0;
  self.call(flitlab_command, eid, opcode, input.data(), input.size(), &code);
  self.call<FLITLAB_SHORT_BUFFER>(flitlab_command_output, nullptr, std::size_t{0}, &size);
  std::string output(size, '\0');
  self.call(flitlab_command_output, output.data(), size, &size);
  return py::make_tuple(code, py::bytes{output});
}

py::object poll_event(Handle& self) {
  flitlab_event event{};
  if (self.call<FLITLAB_EMPTY>(flitlab_poll_event, &event) == FLITLAB_EMPTY) return py::none{};
  return py::make_tuple(event.time, event.kind, event.where, event.name, event.detail);
}

std::string decode(Handle& self, const std::string& kind, const std::string& bytes,
                   const std::string& options) {
  return self.text(flitlab_decode, whole(kind), bytes.data(), bytes.size(), whole(options));
}

std::string decode_text(Handle& self, const std::string& kind, const std::string& text,
                        const std::string& options) {
  return self.text(flitlab_decode_text, whole(kind), whole(text), whole(options));
}

}  // namespace

PYBIND11_MODULE(_core, module) {  // NOLINT: the macro's own names.
  module.attr("version") = flitlab_version();
  py::class_<Handle>{module, "Handle"}
      .def(py::init<>())
      .def("set", with_text<flitlab_set>)
      .def("load_file", with_text<flitlab_load_file>)
      .def("load_text", with_text<flitlab_load_text>)
      .def("check", plain<flitlab_check>)
      .def("boot", plain<flitlab_boot>)
      .def("run", plain<flitlab_run>)
      .def("advance_to", [](Handle& self, std::int64_t time) { self.call(flitlab_advance_to, time); })
      .def("now", now)
      .def("region", region)
      .def("read", read_memory)
      .def("write", write_memory)
      .def("manage", manage)
      .def("command", command)
      .def("inject", with_text<flitlab_inject>)
      .def("results", [](Handle& self) { return self.text(flitlab_results); })
      .def("watch", with_text<flitlab_watch>)
      .def("poll_event", poll_event)
      .def("decode", decode)
      .def("decode_text", decode_text);
}
