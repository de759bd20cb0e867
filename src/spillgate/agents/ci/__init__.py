"""CI pipelines: which agents they run, and which spillgate decision stands in front of each."""
