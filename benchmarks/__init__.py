"""Times eigenlens beside its peers in one run, and checks that the answers agree."""
