"""`python -m cutline.cli` is the `cutline` command."""

from .main import main

if __name__ == "__main__":
    main()
