#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace flitlab::testbench {

/// Runs a function that can stop halfway and be resumed. It has a thread for its stack, but never runs at the
/// same time as its owner.
class Fiber {
 public:
  /// Nothing runs before the first resume().
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber(Fiber&&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  Fiber& operator=(Fiber&&) = delete;
  /// A body that is not done is unwound.
  ~Fiber();

  /// Returns when the body yields or ends, and throws what that threw. Not once it is done().
  void resume();
  /// From the body.
  void yield();
  [[nodiscard]] bool done() const { return done_; }

 private:
  void run(const std::function<void()>& body);
  void hand_over(bool to_body);
  void await_turn(bool of_body);

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  bool bodys_turn_ = false;
  bool done_ = false;
  bool unwinding_ = false;
  std::exception_ptr thrown_;
  std::thread thread_;
};

}  // namespace flitlab::testbench
