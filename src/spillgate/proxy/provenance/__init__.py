"""Where the text of a request came from: what each tool call reads, and what each result says of itself."""
