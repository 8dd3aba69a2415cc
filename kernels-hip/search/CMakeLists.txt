gputune_family(search bvh.hip candidates.cpp grid.hip mesh.hip pairs.hip primitives.hip ruler.hip verify.cpp)
