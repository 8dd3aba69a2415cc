include(Mirror.cmake)
gputune_family(offload offload.hip)
target_link_libraries(gputune-offload PRIVATE gputune_mirror)
