"""Marking a submission against an instructor's key."""
