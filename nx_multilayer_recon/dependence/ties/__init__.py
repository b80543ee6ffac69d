"""Do two layers share more ties than chance would give?"""
