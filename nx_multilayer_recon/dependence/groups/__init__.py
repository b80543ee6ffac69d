"""Which layers belong together, and which should be kept?"""
