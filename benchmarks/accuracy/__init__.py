"""The accuracy tables of docs/figures.md: python -m benchmarks.accuracy --help"""
