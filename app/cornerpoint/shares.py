"""A share of the evidence, as the command and a report write it."""


def percent(share: float) -> str:
    """Rounding must not turn unlikely into impossible, nor likely into certain."""
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"
