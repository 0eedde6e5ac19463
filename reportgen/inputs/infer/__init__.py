"""Decides what each column is, and records why."""
