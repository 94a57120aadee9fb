"""Logs of the OpenAI and Anthropic APIs."""
