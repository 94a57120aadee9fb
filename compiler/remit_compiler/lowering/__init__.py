"""Checked rules to the nodes and tables of a plan."""
