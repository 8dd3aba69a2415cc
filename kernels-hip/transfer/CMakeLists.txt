gputune_family(transfer transfer.hip)
