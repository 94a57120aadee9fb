"""Type-checks expressions and lowers them to plan nodes, in one pass.

What an expression lowers to never depends on the tool: only functions give paths, URLs and the like, so only they
decide where a string must first be read as one. A rule is checked in each of its envs, and stored once.
"""
