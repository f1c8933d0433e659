"""Each benchmark runs a peer beside simcli, checks that both did the same work, and reports the ratio."""
