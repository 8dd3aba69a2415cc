gputune_family(selftest layer.hip main.cpp search.cpp
  ../search/bvh.hip ../search/grid.hip ../search/pairs.hip ../search/primitives.hip ../search/ruler.hip
  ../search/verify.cpp)
