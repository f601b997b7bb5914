cmake_minimum_required(VERSION 3.25)
project(move LANGUAGES C)

# An installed flitlab or, with -DFLITLAB_GIT=URL, one that is fetched and built.
if(FLITLAB_GIT)
  include(FetchContent)
  FetchContent_Declare(flitlab GIT_REPOSITORY "${FLITLAB_GIT}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(flitlab)
else()
  find_package(flitlab 0.1 REQUIRED)
endif()

add_executable(move move.c)
target_link_libraries(move PRIVATE flitlab::flitlab)
