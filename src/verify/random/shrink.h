#pragma once

#include <functional>
#include <string>

namespace flitlab::stimulus {

/// Takes tables, keys and requests out of a generated scenario, for as long as `still_fails` says that the
/// rest fails as before. That is asked of text that is no scenario too.
std::string shrink(const std::string& scenario, const std::function<bool(const std::string&)>& still_fails);

}  // namespace flitlab::stimulus
