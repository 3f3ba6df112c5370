"""`python -m cornerpoint` is the `cornerpoint` command."""

from cornerpoint.cli.main import main

main()
