"""What each `fnirs` command does. Results go to stdout, and all else to stderr."""
