"""`python -m fnirs_assets` is `fnirs`."""

from fnirs_assets.cli import main

if __name__ == "__main__":
    main()
