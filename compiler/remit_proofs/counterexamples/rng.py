"""The search's random choices. The odds only change how soon an example is found."""

from __future__ import annotations

from random import Random


class Rng(Random):
    """Always seeded, so the same two plans get the same examples."""

    def hardly_ever(self) -> bool:
        return self.random() < 0.04

    def seldom(self) -> bool:
        return self.random() < 0.1

    def sometimes(self) -> bool:
        return self.random() < 0.3

    def half_the_time(self) -> bool:
        return self.random() < 0.5

    def usually(self) -> bool:
        return self.random() < 0.75
