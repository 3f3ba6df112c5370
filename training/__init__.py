"""Fits what the package ships: the lesion-finding network, and the default descriptor."""
