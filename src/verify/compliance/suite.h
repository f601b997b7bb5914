#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "verify/compliance/test.h"

namespace flitlab::compliance {

struct Verdict {
  Test test;
  Trial::Result result = Trial::Result::kPassed;
  std::string reason;  ///< Of a failure or a skip.
};

/// The tests that have one of those numbers or lie in one of those sections, in order. With none, all.
Expected<Tests> select(std::span<const std::string> numbers);

std::vector<Verdict> run(const Tests& tests, const Tamper& tamper = {});

}  // namespace flitlab::compliance
