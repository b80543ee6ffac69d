"""Which layers and attributes predict a layer, each given the others?"""
