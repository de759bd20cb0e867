"""Files that hand environment variables to whichever agent is started under them."""
