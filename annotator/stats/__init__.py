"""Arrays in, figures out. Labels of one case are not independent, so every interval is taken by case.

docs/statistics.md gives the formulas and how well they cover in simulation.
"""
