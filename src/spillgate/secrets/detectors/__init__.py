"""What a secret looks like. A detector is a trigger for Hyperscan and a function that confirms a match."""
