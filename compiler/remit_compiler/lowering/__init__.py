"""Lowers rules, clauses and targets to the tables of a plan."""
