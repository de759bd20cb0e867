"""Reading a ledger back: where work went, what held it, and what contradicts the promise."""
