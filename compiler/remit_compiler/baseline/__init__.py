"""An organisation's rules under a team's. A baseline is checked against the team's plan, and then merged into it.

Only the team's plan is needed, since a server may have no sources for it, and nothing in that plan is trusted to
leave the baseline alone.
"""
