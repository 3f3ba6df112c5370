"""Which features a collection has, and how a case gets them."""
