import os

from hypothesis import HealthCheck, settings

os.environ["REMIT_HOOK_RESIDENT"] = "0"  # No test leaves a process behind. Those that start one also end it.

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=5_000)
settings.load_profile("quick")
