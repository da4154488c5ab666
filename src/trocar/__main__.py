"""`python -m trocar`."""

from trocar.cli import main

if __name__ == "__main__":
    main()
