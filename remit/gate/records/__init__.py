"""Records of decided events."""
