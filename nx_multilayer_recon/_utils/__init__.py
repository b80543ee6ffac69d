"""Helpers that know nothing of networks: checks, seeds, parallel work, display, arrays."""
