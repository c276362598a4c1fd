"""The `distbayes` command, as a script for spark-submit."""

from distbayes.cli import main

main()
