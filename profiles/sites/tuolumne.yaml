format: 1
name: tuolumne
title: Tuolumne
description: El Capitan's unclassified sibling at LLNL, with the same nodes.
source: https://hpc.llnl.gov/hardware/compute-platforms/tuolumne
extends: [el-capitan]

site:
  recognise: [{variables: {LCSCHEDCLUSTER: tuolumne}}, {host: "tuolumne*", file: /usr/tce}]
  aliases: tuo
  launch: {queue: pbatch}
