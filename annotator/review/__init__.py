"""Settling what people, or people and a judge, disagree on.

`queues` finds what waits, `rulings` settles an item and `merging` a case's key points. `history` reads
the rulings back, and `examples` turns one into part of a guideline.
"""
