#include "verify/testbench/fiber.h"

#include <utility>

namespace flitlab::testbench {

Fiber::Fiber(std::function<void()> body) : thread_{[this, body = std::move(body)] { run(body); }} {}

Fiber::~Fiber() {
  unwinding_ = true;
  hand_over(/*to_body=*/true);
  thread_.join();
}

void Fiber::resume() {
  hand_over(/*to_body=*/true);
  await_turn(/*of_body=*/false);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void Fiber::yield() {
  hand_over(/*to_body=*/false);
  await_turn(/*of_body=*/true);
  if (unwinding_) throw std::exception{};
}

void Fiber::run(const std::function<void()>& body) {
  await_turn(/*of_body=*/true);
  try {
    if (!unwinding_) body();
  } catch (...) {
    thrown_ = std::current_exception();
  }
  done_ = true;
  hand_over(/*to_body=*/false);
}

void Fiber::hand_over(bool to_body) {
  const std::scoped_lock lock{mutex_};
  bodys_turn_ = to_body;
  turn_changed_.notify_one();
}

void Fiber::await_turn(bool of_body) {
  std::unique_lock lock{mutex_};
  turn_changed_.wait(lock, [&] { return bodys_turn_ == of_body; });
}

}  // namespace flitlab::testbench
