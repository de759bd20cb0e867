"""What each rule finds, why that matters, and how to fix it."""
