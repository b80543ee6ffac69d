"""Which nodes belong together, across layers and through time?"""
