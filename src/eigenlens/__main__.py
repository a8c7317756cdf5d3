"""`python -m eigenlens`."""

from eigenlens.cli import main

if __name__ == "__main__":
    main()
