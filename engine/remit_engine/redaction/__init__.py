"""Redaction: finding the places in an event to mask, and masking them."""
