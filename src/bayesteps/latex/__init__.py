"""Text to claims: the grammar, its trees, and the displays and macros of a document."""
