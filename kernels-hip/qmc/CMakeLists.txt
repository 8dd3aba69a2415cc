gputune_family(qmc bench_spline.cpp family.cpp reference.cpp spline.hip system.cpp)
