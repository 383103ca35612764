cmake_minimum_required(VERSION 3.16)
project(ProtectGemm LANGUAGES CXX)

find_package(abft REQUIRED)
add_executable(protect_gemm protect_gemm.cpp)
target_link_libraries(protect_gemm PRIVATE abft::abft)
