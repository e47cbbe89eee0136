"""Compiled loops: arrays in, arrays out. Only `stats` calls them."""
