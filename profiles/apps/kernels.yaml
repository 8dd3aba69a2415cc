format: 1
name: kernels
title: the bundled kernels
description: The kernels that ship inside gputune. `configure` plans for them when no application is named or recognised.
extends: [qmc-offload]
application:
  build: cmake
