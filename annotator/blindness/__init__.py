"""Who has seen what. A verdict is honest only if the gold behind it was given without sight of the judge.

`exposures` records that somebody sees others' labels. `judge_labels.hand_out` is the one way to show a
judge's labels on single items, and `totals` reads them for figures. `test_split` keeps half of the cases
unseen, and `tuning` says which cases may speak for a judge.
"""
