#include <memory>

#include "cli/verify.h"
#include "verify/accuracy/report.h"

namespace flitlab::cli {

Command verify_accuracy_command() {
  const auto json = std::make_shared<bool>();
  return {"accuracy",
          "Measure the model, and print each published figure beside ours",
          {{"--json", "", "Print one JSON document", json.get()}},
          [json] {
            const accuracy::Sections sections = accuracy::measure_all();
            return print(*json ? to_json(sections) : to_text(sections)).map([&] {
              return count(sections, accuracy::Verdict::kFailed) == 0 ? Exit::kOk : Exit::kFailure;
            });
          }};
}

}  // namespace flitlab::cli
