"""Color and texture beyond the papers' features: at several scales, and against the skin."""
