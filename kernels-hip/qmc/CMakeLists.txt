gputune_family(qmc
  bench_pairs.cpp bench_spline.cpp bench_update.cpp family.cpp reference.cpp system.cpp
  determinant.hip flush_cluster.hip flush_tiles.hip pairs.hip random_matrix.hip spline.hip)
