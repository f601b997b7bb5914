#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace flitlab {

namespace detail {

template <typename T>
struct TaskResult {
  std::optional<T> value;
  template <typename From = T>
  void return_value(From&& result) {
    value.emplace(std::forward<From>(result));
  }
  T take() { return std::move(*value); }
};

template <>
struct TaskResult<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

/// A routine of firmware or of a manager, which reads like straight-line code and sleeps while a request is
/// on the links. It begins when it is awaited or started. Its parameters outlive the call, so pass them by
/// value.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct Promise;
  using promise_type = Promise;
  using Handle = std::coroutine_handle<Promise>;

  struct ReturnToCaller : std::suspend_always {
    [[nodiscard]] std::coroutine_handle<> await_suspend(Handle finished) const noexcept {
      return finished.promise().caller;
    }
  };

  struct Promise : detail::TaskResult<T> {
    std::coroutine_handle<> caller = std::noop_coroutine();

    Task get_return_object() { return Task{Handle::from_promise(*this)}; }
    [[nodiscard]] std::suspend_always initial_suspend() const noexcept { return {}; }
    [[nodiscard]] ReturnToCaller final_suspend() const noexcept { return {}; }
    [[noreturn]] void unhandled_exception() const { std::terminate(); }
  };

  Task(const Task&) = delete;
  Task(Task&& other) noexcept : handle_{std::exchange(other.handle_, {})} {}
  Task& operator=(const Task&) = delete;
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// For the outermost task, which nothing awaits.
  void start() { handle_.resume(); }
  [[nodiscard]] bool done() const { return handle_.done(); }

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) noexcept {
    handle_.promise().caller = caller;
    return handle_;
  }
  T await_resume() { return handle_.promise().take(); }

 private:
  explicit Task(Handle handle) : handle_{handle} {}

  Handle handle_;
};

}  // namespace flitlab
