"""Routing, request bodies, errors and the OpenAPI document."""
