"""Do the layers differ, and how many patterns of links do they need?"""
