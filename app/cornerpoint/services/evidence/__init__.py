"""How far to trust an answer: calibrated shares of the families, and the warnings.

A sample of the collection's own lesions, the `probes`, is searched as queries are. The `reference`
is fitted to what they find. A query's `account` reads its neighborhood against that reference, at
the base rates of the `census`.
"""
