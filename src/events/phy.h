#pragma once

namespace flitlab::events {

struct PhyTopics {};

}  // namespace flitlab::events
