"""What is kept in `.spillgate/`: the ledger, the queue, and the audit that reads them."""
