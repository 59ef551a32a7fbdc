# cmake -B build -Dmxconform_DIR=path/to/mxconform/build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(tiny_fp4 LANGUAGES CXX)
enable_testing()

find_package(mxconform REQUIRED)
mxconform_add_conformance_test(conformance
  SOURCES ../tiny_fp4/adapter.cpp
  BASELINE ../tiny_fp4/known.toml
  OPTIONS --tier full)
